#include "services/watcher/scale_poller.h"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "libs/apis/fields.h"
#include "libs/apis/stand_in.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/workloads/custom_targets.h"
#include "libs/workloads/kinds.h"
#include "libs/workloads/stored_names.h"

namespace snug::watcher {
namespace {

constexpr absl::Duration kVpaInterval = absl::Seconds(30);
// A selector hardly ever changes.
constexpr absl::Duration kHpaInterval = absl::Minutes(2);
// A workload is often applied a moment after its autoscaler. Each further failure doubles this.
constexpr absl::Duration kRetry = absl::Seconds(5);
constexpr int kMostDoublings = 5;
// Autoscalers cost nothing to make, so a namespace's targets that cannot be read are tried again no
// more often than this in all.
constexpr absl::Duration kFailureSpacing = absl::Seconds(1);
// Many reads that end at about the same time are published together.
constexpr absl::Duration kPublishSpacing = absl::Milliseconds(100);

template <typename Autoscaler>
std::string EncodeTarget(const Autoscaler& autoscaler) {
  v1::SizingPolicy slim;
  *slim.mutable_target() = autoscaler.target();
  slim.set_target_api_version(ShortUtf8(autoscaler.target_api_version()));
  return bus::Encode(slim);
}

// Both are empty unless there is a scale to read.
absl::StatusOr<std::string> CustomTargetOfVpa(const kube::Object& object) {
  const absl::StatusOr<v1::SizingPolicy> vpa = apis::PolicyFromVpa(object.json);
  return vpa.ok() && !workloads::IsBuiltIn(vpa->target()) ? EncodeTarget(*vpa) : "";
}

absl::StatusOr<std::string> CustomTargetOfHpa(const kube::Object& object) {
  const v1::HorizontalScaler hpa =
      apis::OrStandIn(apis::HorizontalScalerFromJson(object.json), object.json);
  return workloads::MeasuresCustomTarget(hpa) ? EncodeTarget(hpa) : "";
}

// An outage says nothing of the workload.
bool IsAnswer(const absl::Status& status) {
  return !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status) &&
         !absl::IsResourceExhausted(status) && !absl::IsCancelled(status);
}

}  // namespace

ScalePoller::ScalePoller(runtime::Service& service, bus::Publisher& publisher)
    : service_(service),
      publisher_(publisher),
      discovery_(service.client()),
      queue_(service.registry(), "scales") {}

void ScalePoller::Run(const std::stop_token& stop) {
  const std::jthread vpas([&] { Watch(apis::kVerticalPodAutoscaler, CustomTargetOfVpa, stop); });
  const std::jthread hpas([&] { Watch(apis::kHorizontalPodAutoscaler, CustomTargetOfHpa, stop); });
  std::array<std::jthread, runtime::kWorkersPerQueue> workers;
  for (std::jthread& worker : workers)
    worker = std::jthread([&] { queue_.Work(std::bind_front(&ScalePoller::Refresh, this), stop); });
  while (wakeup_.WaitFor(absl::Hours(1), stop)) {
    Publish();
    os::Sleep(kPublishSpacing, stop);
  }
}

void ScalePoller::Watch(const apis::Kind& kind,
                        absl::StatusOr<std::string> (*project)(const kube::Object&),
                        const std::stop_token& stop) {
  const auto replace = [&](kube::Reflector::Objects objects) {
    std::erase_if(objects, [](const auto& entry) { return entry.second.empty(); });
    const MutexLock lock(mutex_);
    autoscalers_[kind.Id()] = std::move(objects);
    wakeup_.Notify();
  };
  const auto update = [&](const ObjectKey& key, const std::optional<std::string>& target) {
    const std::string encoded = target.value_or("");
    const MutexLock lock(mutex_);
    Autoscalers& known = autoscalers_[kind.Id()];
    if (encoded.empty()) {
      if (known.erase(key) > 0) wakeup_.Notify();
    } else if (std::exchange(known[key], encoded) != encoded) {
      wakeup_.Notify();
    }
  };
  if (service_.options().IgnoredKinds().contains(kind.Id())) {
    replace({});
    return;
  }
  kube::Reflector(service_.client(), service_.registry(), {.kind = kind},
                  {.project = project, .replace = replace, .update = update})
      .Run(stop);
}

std::optional<std::vector<ScalePoller::Target>> ScalePoller::Targets() const {
  std::vector<Target> targets;
  for (const apis::Kind& kind : {apis::kVerticalPodAutoscaler, apis::kHorizontalPodAutoscaler}) {
    const auto known = autoscalers_.find(kind.Id());
    if (known == autoscalers_.end()) return std::nullopt;
    for (const auto& [key, encoded] : known->second) {
      v1::SizingPolicy slim;
      if (!bus::Decode(encoded, slim)) continue;
      targets.push_back({.ns = key.ns,
                         .ref = slim.target(),
                         .api_version = slim.target_api_version(),
                         .of_vpa = kind.name == apis::kVerticalPodAutoscaler.name});
    }
  }
  return targets;
}

void ScalePoller::Publish() {
  MutexLock lock(mutex_);
  const std::optional<std::vector<Target>> targets = Targets();
  if (!targets) return;
  std::map<ObjectKey, Read> wanted;
  std::map<ObjectKey, std::string> workloads;
  bool all_tried = true;
  for (const Target& target : *targets) {
    const ObjectKey key{.ns = target.ns, .name = workloads::ScaleName(target.ref)};
    if (wanted.contains(key)) continue;
    const auto known = reads_.extract(key);
    Read& read = wanted[key];
    if (known) read = std::move(known.mapped());
    if (!known || !read.target.IsReadLike(target)) queue_.Add(key);
    read.target = target;
    read.awaited = read.awaited || !has_listed_;
    all_tried = all_tried && (read.tried || !read.awaited);
    if (read.workload.empty()) continue;
    workloads[key] = read.workload;
    if (target.of_vpa) {
      workloads.try_emplace({.ns = target.ns, .name = workloads::UngroupedScaleName(target.ref)},
                            read.workload);
    }
  }
  reads_ = std::move(wanted);
  lock.Unlock();
  // Readers take the first list for complete, and would drop what the last watcher had told them.
  // Later targets are not waited for, as they may never stop coming.
  has_listed_ = true;
  if (all_tried) publisher_.Replace(std::move(workloads));
}

absl::StatusOr<runtime::Requeue> ScalePoller::Refresh(const ObjectKey& key,
                                                      const std::stop_token& stop) {
  MutexLock lock(mutex_);
  if (!reads_.contains(key)) return runtime::kNever;
  const Target target = reads_.at(key).target;
  lock.Unlock();

  absl::StatusOr<v1::Workload> workload = ReadScale(target, stop);
  const absl::Status status = workload.status();
  if (!status.ok()) {
    workload.emplace().mutable_meta()->set_problem(std::string(status.message()));
    workload->set_group(target.ref.group());
  }

  lock.Lock();
  if (!reads_.contains(key) || stop.stop_requested()) return runtime::kNever;
  Read& read = reads_.at(key);
  const std::string encoded = IsAnswer(status) ? bus::Encode(*workload) : read.workload;
  if (!read.tried || encoded != read.workload) wakeup_.Notify();
  read.workload = encoded;
  read.tried = true;
  read.failures = status.ok() ? 0 : std::min(read.failures, kMostDoublings) + 1;
  const absl::Duration interval = target.of_vpa ? kVpaInterval : kHpaInterval;
  if (status.ok()) return interval;
  const absl::Duration retry = std::min(interval, kRetry * (1 << (read.failures - 1)));
  // A target that has never been read is no victim of a passing outage.
  const bool is_broken = IsAnswer(status) || (encoded.empty() && read.failures > kMostDoublings);
  return is_broken ? std::max(retry, kFailureSpacing * CountFailing(key.ns)) : retry;
}

int64_t ScalePoller::CountFailing(const std::string& ns) const {
  return std::count_if(reads_.lower_bound({.ns = ns}), reads_.lower_bound({.ns = ns + '\0'}),
                       [](const auto& each) { return each.second.failures > 0; });
}

absl::StatusOr<v1::Workload> ScalePoller::ReadScale(const Target& target,
                                                    const std::stop_token& stop) {
  SNUG_RETURN_IF_ERROR(workloads::CheckCustomTarget(target.api_version, target.ref.name()));
  SNUG_ASSIGN_OR_RETURN(const std::string plural,
                        discovery_.PluralOf(target.api_version, target.ref.kind(), stop));
  const apis::Kind kind{
      .api_version = target.api_version, .name = target.ref.kind(), .plural = plural};
  const auto fetch = [&](absl::string_view subresource) {
    return service_.client().Fetch({.path = kind.Path({target.ns, target.ref.name()}, subresource),
                                    .timeout = absl::Seconds(5),
                                    .stop = stop});
  };
  SNUG_ASSIGN_OR_RETURN(const JsonDocument scale,
                        Annotate(fetch("scale"), "its scale subresource"));
  SNUG_ASSIGN_OR_RETURN(v1::Workload workload, apis::WorkloadFromScale(target.ref, scale.root()));
  if (!target.of_vpa) {
    // Or each step that the HPA takes would have the whole namespace planned again.
    workload.clear_replicas();
    return workload;
  }
  // A scale has no annotations. The object itself can be read only if an administrator allows it.
  const absl::StatusOr<JsonDocument> object = fetch("");
  if (!object.ok() && !absl::IsPermissionDenied(object.status())) return object.status();
  const v1::ObjectMeta meta = object.ok() ? apis::ReadMeta(object->root()) : v1::ObjectMeta();
  workload.mutable_meta()->set_paused(meta.paused());
  workload.mutable_meta()->set_restore(meta.restore());
  return workload;
}

}  // namespace snug::watcher
