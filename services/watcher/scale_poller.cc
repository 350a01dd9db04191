#include "services/watcher/scale_poller.h"

#include <array>
#include <thread>
#include <utility>

#include "libs/apis/stand_in.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/go_json.h"
#include "libs/bus/messages.h"
#include "libs/workloads/custom_targets.h"
#include "libs/workloads/kinds.h"

namespace snug::watcher {
namespace {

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

}  // namespace

ScalePoller::ScalePoller(runtime::Service& service, bus::Publisher& publisher, OwnedObjects& owned)
    : service_(service),
      publisher_(publisher),
      owned_(owned),
      discovery_(service.client()),
      queue_(service.registry(), "scales"),
      workloads_(service.options().time_scale) {}

void ScalePoller::Run(const std::stop_token& stop) {
  const std::jthread vpas([&] { Watch(apis::kVerticalPodAutoscaler, CustomTargetOfVpa, stop); });
  const std::jthread hpas([&] { Watch(apis::kHorizontalPodAutoscaler, CustomTargetOfHpa, stop); });
  std::array<std::jthread, runtime::kWorkersPerQueue> workers;
  for (std::jthread& worker : workers)
    worker = std::jthread([&] { queue_.Work(std::bind_front(&ScalePoller::Refresh, this), stop); });
  owned_.OnChange([this] { wakeup_.Notify(); });
  // No event says that a link has lingered for long enough.
  while (wakeup_.WaitFor(absl::Minutes(1), stop)) {
    Publish();
    os::Sleep(kPublishSpacing, stop);
  }
  owned_.OnChange(nullptr);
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

std::optional<std::vector<workloads::CustomReference>> ScalePoller::TargetsOf(
    const apis::Kind& kind) const {
  const auto known = autoscalers_.find(kind.Id());
  if (known == autoscalers_.end()) return std::nullopt;
  std::vector<workloads::CustomReference> targets;
  for (const auto& [key, encoded] : known->second) {
    if (v1::SizingPolicy slim; bus::Decode(encoded, slim))
      targets.push_back(
          {.ns = key.ns, .ref = slim.target(), .api_version = slim.target_api_version()});
  }
  return targets;
}

void ScalePoller::Publish() {
  auto owners = owned_.Owners();
  MutexLock lock(mutex_);
  auto by_vpas = TargetsOf(apis::kVerticalPodAutoscaler);
  auto by_hpas = TargetsOf(apis::kHorizontalPodAutoscaler);
  if (!owners || !by_vpas || !by_hpas) return;
  const CustomWorkloads::Named named{
      .owners = *std::move(owners), .by_vpas = *std::move(by_vpas), .by_hpas = *std::move(by_hpas)};
  for (const ObjectKey& key : workloads_.Follow(named, Instant::Now())) queue_.Add(key);
  auto list = workloads_.List();
  lock.Unlock();
  if (list) publisher_.Replace(*std::move(list));
}

absl::StatusOr<runtime::Requeue> ScalePoller::Refresh(const ObjectKey& key,
                                                      const std::stop_token& stop) {
  MutexLock lock(mutex_);
  if (workloads_.Find(key) == nullptr) return runtime::kNever;
  const CustomWorkloads::Read read = *workloads_.Find(key);
  lock.Unlock();

  const auto fetch = [&](bool only_metadata, const std::string& path) {
    return service_.client().Fetch(
        {.path = path, .only_metadata = only_metadata, .timeout = absl::Seconds(5), .stop = stop});
  };
  absl::StatusOr<v1::Workload> result = workloads::ReadCustom(
      read.target,
      {.resources = [&](const apis::Kind& kind) { return discovery_.Resources(kind, stop); },
       .metadata = std::bind_front(fetch, true),
       .scale = std::bind_front(fetch, false)},
      read.workload.value_or(v1::Workload()));

  lock.Lock();
  if (workloads_.Find(key) == nullptr || stop.stop_requested()) return runtime::kNever;
  const CustomWorkloads::Noted noted = workloads_.Note(key, std::move(result));
  if (noted.changed) wakeup_.Notify();
  return noted.again;
}

}  // namespace snug::watcher
