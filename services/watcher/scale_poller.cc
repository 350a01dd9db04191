#include "services/watcher/scale_poller.h"

#include <thread>

#include "libs/apis/fields.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/kube/reflector.h"
#include "libs/workloads/kinds.h"
#include "libs/workloads/stored_names.h"

namespace snug::watcher {
namespace {

constexpr absl::Duration kInterval = absl::Seconds(30);
// A workload is often applied a moment after its VPA.
constexpr absl::Duration kRetry = absl::Seconds(5);

// Empty unless the target is of a custom kind.
absl::StatusOr<std::string> CustomTargetOf(const kube::Object& object) {
  const absl::StatusOr<v1::SizingPolicy> vpa = apis::PolicyFromVpa(object.json);
  if (!vpa.ok() || workloads::IsBuiltIn(vpa->target())) return "";
  v1::SizingPolicy slim;
  *slim.mutable_target() = vpa->target();
  slim.set_target_api_version(vpa->target_api_version());
  return bus::Encode(slim);
}

absl::StatusOr<v1::Workload> ReadScale(kube::Client& client, kube::Discovery& discovery,
                                       const std::string& ns, const v1::SizingPolicy& vpa,
                                       const std::stop_token& stop) {
  const v1::ObjectRef& target = vpa.target();
  const std::string& api_version = vpa.target_api_version();
  const size_t slash = api_version.find('/');
  if (slash == std::string::npos || !apis::IsObjectName(api_version.substr(0, slash)) ||
      !apis::IsObjectName(api_version.substr(slash + 1)) || !apis::IsObjectName(target.name())) {
    return Invalid("a custom kind needs a name, and an apiVersion such as example.com/v1");
  }
  SNUG_ASSIGN_OR_RETURN(const std::string plural,
                        discovery.PluralOf(api_version, target.kind(), stop));
  const apis::Kind kind{.api_version = api_version, .name = target.kind(), .plural = plural};
  SNUG_ASSIGN_OR_RETURN(const JsonDocument scale,
                        Annotate(client.Fetch({.path = kind.Path({ns, target.name()}, "scale"),
                                               .timeout = absl::Seconds(5),
                                               .stop = stop}),
                                 "its scale subresource"));
  SNUG_ASSIGN_OR_RETURN(v1::Workload workload, apis::WorkloadFromScale(target, scale.root()));
  // A scale has no annotations. The object itself can be read only if an administrator allows it.
  const absl::StatusOr<JsonDocument> object = client.Fetch(
      {.path = kind.Path({ns, target.name()}), .timeout = absl::Seconds(5), .stop = stop});
  if (!object.ok() && !absl::IsPermissionDenied(object.status())) return object.status();
  const v1::ObjectMeta meta = object.ok() ? apis::ReadMeta(object->root()) : v1::ObjectMeta();
  workload.mutable_meta()->set_paused(meta.paused());
  workload.mutable_meta()->set_restore(meta.restore());
  return workload;
}

}  // namespace

ScalePoller::ScalePoller(runtime::Service& service, bus::Publisher& publisher)
    : service_(service), publisher_(publisher), discovery_(service.client()) {}

void ScalePoller::Run(const std::stop_token& stop) {
  const auto replace = [this](kube::Reflector::Objects vpas) {
    std::erase_if(vpas, [](const auto& entry) { return entry.second.empty(); });
    const MutexLock lock(mutex_);
    vpas_ = std::move(vpas);
    wakeup_.Notify();
  };
  const auto update = [this](const ObjectKey& key, const std::optional<std::string>& target) {
    const MutexLock lock(mutex_);
    vpas_.value().erase(key);
    if (target.value_or("").empty()) return;
    vpas_.value()[key] = target.value();
    wakeup_.Notify();
  };
  kube::Reflector vpas(service_.client(), service_.registry(),
                       {.kind = apis::kVerticalPodAutoscaler},
                       {.project = CustomTargetOf, .replace = replace, .update = update});
  const std::jthread watch([&] { vpas.Run(stop); });
  while (wakeup_.WaitFor(kRetry, stop)) Poll(stop);
}

void ScalePoller::Poll(const std::stop_token& stop) {
  MutexLock lock(mutex_);
  const std::optional<std::map<ObjectKey, std::string>> vpas = vpas_;
  lock.Unlock();
  if (!vpas) return;

  std::map<ObjectKey, std::string> workloads;
  for (const auto& [vpa_key, encoded] : *vpas) {
    v1::SizingPolicy vpa;
    if (!bus::Decode(encoded, vpa)) continue;
    const ObjectKey key{.ns = vpa_key.ns, .name = workloads::ScaleName(vpa.target())};
    Read& read = reads_[key];
    if (Instant::Now() >= read.again) {
      absl::StatusOr<v1::Workload> workload =
          ReadScale(service_.client(), discovery_, key.ns, vpa, stop);
      const absl::Status status = workload.status();
      read.again = Instant::Now() + (status.ok() ? kInterval : kRetry);
      if (!status.ok())
        workload.emplace().mutable_meta()->set_problem(std::string(status.message()));
      // An outage says nothing of the workload.
      const bool answered = !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status) &&
                            !absl::IsResourceExhausted(status) && !absl::IsCancelled(status);
      if (answered) read.workload = bus::Encode(*workload);
    }
    if (!read.workload.empty()) workloads[key] = read.workload;
  }
  std::erase_if(reads_, [&](const auto& read) { return !workloads.contains(read.first); });
  publisher_.Replace(std::move(workloads));
}

}  // namespace snug::watcher
