#include "services/watcher/scale_poller.h"

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "libs/apis/fields.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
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

template <typename Autoscaler>
std::string EncodeTarget(const Autoscaler& autoscaler) {
  v1::SizingPolicy slim;
  *slim.mutable_target() = autoscaler.target();
  slim.set_target_api_version(autoscaler.target_api_version());
  return bus::Encode(slim);
}

// Both are empty unless there is a scale to read.
absl::StatusOr<std::string> CustomTargetOfVpa(const kube::Object& object) {
  const absl::StatusOr<v1::SizingPolicy> vpa = apis::PolicyFromVpa(object.json);
  return vpa.ok() && !workloads::IsBuiltIn(vpa->target()) ? EncodeTarget(*vpa) : "";
}

absl::StatusOr<std::string> CustomTargetOfHpa(const kube::Object& object) {
  const absl::StatusOr<v1::HorizontalScaler> hpa = apis::HorizontalScalerFromJson(object.json);
  return hpa.ok() && workloads::MeasuresCustomTarget(*hpa) ? EncodeTarget(*hpa) : "";
}

// An outage says nothing of the workload.
bool IsAnswer(const absl::Status& status) {
  return !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status) &&
         !absl::IsResourceExhausted(status) && !absl::IsCancelled(status);
}

}  // namespace

ScalePoller::ScalePoller(runtime::Service& service, bus::Publisher& publisher)
    : service_(service), publisher_(publisher), discovery_(service.client()) {}

void ScalePoller::Run(const std::stop_token& stop) {
  const std::jthread vpas([&] { Watch(apis::kVerticalPodAutoscaler, CustomTargetOfVpa, stop); });
  const std::jthread hpas([&] { Watch(apis::kHorizontalPodAutoscaler, CustomTargetOfHpa, stop); });
  while (wakeup_.WaitFor(kRetry, stop)) Poll(stop);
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
      known.erase(key);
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

std::optional<std::vector<ScalePoller::Target>> ScalePoller::Targets() {
  const MutexLock lock(mutex_);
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

void ScalePoller::Poll(const std::stop_token& stop) {
  const std::optional<std::vector<Target>> targets = Targets();
  if (!targets) return;

  std::set<ObjectKey> wanted;
  std::map<ObjectKey, std::string> workloads;
  for (const Target& target : *targets) {
    const ObjectKey key{.ns = target.ns, .name = workloads::ScaleName(target.ref)};
    if (!wanted.insert(key).second) continue;
    Read& read = reads_[key];
    Refresh(target, read, stop);
    if (read.workload.empty()) continue;
    workloads[key] = read.workload;
    if (target.of_vpa) {
      workloads.try_emplace({.ns = target.ns, .name = workloads::UngroupedScaleName(target.ref)},
                            read.workload);
    }
  }
  std::erase_if(reads_, [&](const auto& read) { return !wanted.contains(read.first); });
  publisher_.Replace(std::move(workloads));
}

void ScalePoller::Refresh(const Target& target, Read& read, const std::stop_token& stop) {
  if (target.of_vpa == read.target.of_vpa && target.api_version == read.target.api_version &&
      Instant::Now() < read.again)
    return;
  read.target = target;
  absl::StatusOr<v1::Workload> workload = ReadScale(target, stop);
  const absl::Status status = workload.status();
  absl::Duration wait = target.of_vpa ? kVpaInterval : kHpaInterval;
  if (status.ok()) {
    read.failures = 0;
  } else {
    wait = std::min(wait, kRetry * (1 << read.failures));
    read.failures = std::min(read.failures + 1, kMostDoublings);
    workload.emplace().mutable_meta()->set_problem(std::string(status.message()));
    workload->set_group(target.ref.group());
  }
  read.again = Instant::Now() + wait;
  if (IsAnswer(status)) read.workload = bus::Encode(*workload);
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
