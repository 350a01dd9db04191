#include "services/scaler/metrics/forecasts.h"

#include "libs/planner/plan_pod.h"
#include "libs/savings/in_force.h"
#include "libs/savings/outlook.h"

namespace snug::scaler {

namespace {

void Add(const savings::Outlook& outlook, Promise& promise) {
  for (const Resource resource : kResources) {
    savings::Of(promise.net, resource) +=
        savings::Of(outlook.freed, resource) - savings::Of(outlook.growth, resource);
  }
  for (const savings::Held& held : outlook.held)
    savings::Of(promise.held[held.reason], held.resource) += held.amount;
}

}  // namespace

Promise PromiseIn(const std::string& ns, const Context& context) {
  const absl::Time now = context.clock.Now();
  const cluster_state::ClusterView& view = context.view;
  // Both by the policy's UID.
  std::map<std::string, cluster_state::ClusterView::Policy> if_on;
  std::map<std::string, std::optional<CpuLoad>> loads;
  const auto load_under = [&](const v1::SizingPolicy& policy) {
    const auto [load, is_new] = loads.try_emplace(policy.meta().uid());
    if (is_new) {
      load->second = CpuLoadOf(view.headroom().PodsOf(ns, policy.target()),
                               [&](const v1::Pod& pod) { return context.usage.Of(pod, now); });
    }
    return load->second;
  };
  Promise promise;
  for (const auto& pod : view.headroom().pods().List(ns)) {
    const auto policy = view.policies().GoverningPolicyOf(pod->meta());
    if (!policy || pod->phase() != v1::POD_PHASE_RUNNING || pod->meta().deleting()) continue;
    cluster_state::ClusterView::Policy& on = if_on[policy->meta().uid()];
    if (!on) on = savings::IfOn(policy);
    planner::PlanInputs inputs = view.InputsForRunningPod(
        *pod, {.memory_in_use_bytes = context.usage.MemoryOf(*pod, now), .cpu_load = load_under},
        on);
    inputs.ignore_waits = true;
    Add(savings::OutlookOf(*pod, inputs, PlanPod(*pod, inputs, now), now), promise);
  }
  return promise;
}

std::vector<savings::NodePool> PoolsByRequests(const cluster_state::NodeView& nodes) {
  std::vector<savings::LoadedNode> loaded;
  for (const auto& node : nodes.All()) {
    savings::LoadedNode& each = loaded.emplace_back(savings::LoadedNode{.node = node});
    const auto usage = nodes.UsageOn(node->meta().name());
    if (!usage) continue;
    for (const v1::PodOnNode& pod : usage->pods()) {
      if (pod.ending()) continue;
      each.pods.push_back({.requests = {static_cast<double>(pod.cpu_millicores()) / 1000,
                                        static_cast<double>(pod.memory_bytes())},
                           .is_daemon = pod.daemon()});
    }
  }
  return savings::PoolsOf(loaded);
}

}  // namespace snug::scaler
