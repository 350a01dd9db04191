#include "services/recommender/histories.h"

#include "libs/resources/containers.h"

namespace snug::recommender {

void Histories::AddUsage(const WorkloadKey& workload, const v1::Pod& pod,
                         const v1::PodUsage& usage) {
  const absl::Time at = absl::FromUnixMillis(usage.sampled_unix_millis());
  // Usage goes by name, so an earlier sample is that of a predecessor with the same one.
  if (pod.phase() != v1::POD_PHASE_RUNNING ||
      at < absl::FromUnixSeconds(pod.started_unix_seconds()))
    return;
  for (const v1::ContainerUsage& sample : usage.containers()) {
    const v1::Container* container = FindNamed(pod.containers(), sample.name());
    if (container == nullptr || !IsLongLived(*container) ||
        container->activity() == v1::ACTIVITY_ASLEEP)
      continue;
    const std::string& uid = pod.meta().uid();
    if (sample.has_cpu_millicores())
      HistoryOf(workload, sample.name()).AddCpu(uid, sample.cpu_millicores(), at);
    if (sample.has_memory_bytes())
      HistoryOf(workload, sample.name()).AddMemory(uid, sample.memory_bytes(), at);
  }
}

void Histories::AddKill(const WorkloadKey& workload, const v1::OomKill& kill) {
  const v1::Container* container = FindNamed(kill.pod().containers(), kill.container());
  if (container == nullptr || !IsLongLived(*container)) return;
  const v1::Requirements& size =
      container->has_in_force() ? container->in_force() : container->resources();
  HistoryOf(workload, container->name())
      .AddOomKill(kill.pod().meta().uid(),
                  SizeOf(size, Resource::kMemory).request.value_or(Quantity()).Units(),
                  absl::FromUnixSeconds(container->oom_kill().killed_unix_seconds()));
}

forecast::AdviceList Histories::Advise(const v1::SizingPolicy& policy) const {
  const auto found = workloads_.find(WorkloadKey::Of(policy.meta().namespace_(), policy.target()));
  if (found == workloads_.end()) return {};
  return forecast::Advise(found->second, policy, settings_);
}

bool Histories::Sweep(const std::string& ns, const std::set<std::string>& live_pod_uids,
                      absl::Time now) {
  bool any_left = false;
  for (auto at = workloads_.lower_bound({.ns = ns});
       at != workloads_.end() && at->first.ns == ns;) {
    forecast::WorkloadHistory& containers = at->second;
    std::erase_if(containers, [&](const auto& container) { return container.second.Expired(now); });
    for (auto& [name, history] : containers) history.ForgetPodsOtherThan(live_pod_uids);
    any_left = any_left || !containers.empty();
    at = containers.empty() ? workloads_.erase(at) : std::next(at);
  }
  return any_left;
}

forecast::ContainerHistory& Histories::HistoryOf(const WorkloadKey& workload,
                                                 const std::string& container) {
  return workloads_[workload].try_emplace(container, settings_).first->second;
}

}  // namespace snug::recommender
