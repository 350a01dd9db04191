#include "services/scaler/metrics/forecasts.h"

#include "libs/savings/foresight.h"
#include "libs/savings/in_force.h"
#include "libs/savings/outlook.h"

namespace snug::scaler {
namespace {

// What the pods of one workload have in common.
struct Siblings {
  // Null if it has no advice.
  savings::Policy if_on;
  bool has_opted_out = false;
  // The last one that was planned, if that took a pass over all.
  const v1::Pod* model = nullptr;
  savings::Outlook outlook;
};

Siblings SiblingsOf(const v1::ObjectMeta& pod, const v1::ObjectRef& ref, const v1::Namespace& ns,
                    const savings::AdviceSources& sources, const cluster_state::ClusterView& view) {
  savings::AdvisedWorkload workload{
      .ns = pod.namespace_(),
      .ref = ref,
      .policy = view.policies().GoverningPolicyOf(pod),
      .policies = view.policies().PoliciesFor({pod.namespace_(), ref.name()})};
  std::erase_if(workload.policies,
                [&](const auto& each) { return !workloads::Targets(*each, ref); });
  std::ranges::sort(workload.policies,
                    [](auto& a, auto& b) { return workloads::Outranks(*a, *b); });
  const savings::Advice advice = savings::AdviceOn(workload, ns, view, sources);
  return {.if_on = advice.source.empty() ? nullptr : advice.if_on,
          .has_opted_out = savings::HasOptedOut(workload, ns, view.policies())};
}

void Add(const savings::Outlook& outlook, Forecast& forecast) {
  for (const Resource resource : kResources)
    savings::Of(forecast.net, resource) += savings::Of(outlook.Net(), resource);
  for (const savings::Held& held : outlook.held)
    savings::Of(forecast.held[held.reason], held.resource) += held.amount;
}

}  // namespace

Forecast ForecastFor(const std::string& ns, const v1::Namespace& object,
                     const savings::AdviceSources& sources, bool with_survey,
                     const Context& context) {
  const absl::Time now = context.clock.Now();
  const cluster_state::ClusterView& view = context.view;
  // Both by the workload.
  std::map<std::string, Siblings> by_workload;
  std::map<std::string, std::optional<CpuLoad>> loads;
  const auto load_under = [&](const v1::SizingPolicy& policy) {
    const auto [load, is_new] = loads.try_emplace(policy.target().SerializeAsString());
    if (is_new) {
      load->second = CpuLoadOf(view.headroom().PodsOf(ns, policy.target()),
                               [&](const v1::Pod& pod) { return context.usage.Of(pod, now); });
    }
    return load->second;
  };
  const auto inputs_for = [&](const v1::Pod& pod, std::optional<savings::Policy> policy) {
    return view.InputsForRunningPod(
        pod, {.memory_in_use_bytes = context.usage.MemoryOf(pod, now), .cpu_load = load_under},
        std::move(policy));
  };
  Forecast forecast;
  savings::PodPromises promises;
  const PodList pods = view.headroom().pods().List(ns);
  for (const auto& pod : pods) {
    if (pod->phase() == v1::POD_PHASE_FINISHED || pod->meta().deleting()) continue;
    const std::optional<v1::ObjectRef> ref = savings::WorkloadOfPod(pod->meta(), view.policies());
    if (!ref) continue;
    const auto [siblings, is_new] = by_workload.try_emplace(ref->SerializeAsString());
    if (is_new) siblings->second = SiblingsOf(pod->meta(), *ref, object, sources, view);
    auto& [if_on, has_opted_out, model, outlook] = siblings->second;
    if (!if_on) continue;
    if (model == nullptr || !savings::FaresLike(*model, *pod)) {
      planner::PlanInputs inputs = inputs_for(*pod, if_on);
      inputs.ignore_waits = true;
      const planner::Decision decision = savings::Foresee(*pod, inputs, view, now);
      outlook = savings::OutlookOf(*pod, inputs, decision, now);
      if (has_opted_out) savings::HoldForOptingOut(outlook);
      model = savings::TookAPermit(decision) ? pod.get() : nullptr;
    }
    Add(outlook, forecast);
    if (!has_opted_out) promises[pod->meta().name()] = {if_on, outlook.Net()};
  }
  if (with_survey)
    forecast.survey = savings::SurveyPods(pods, promises, view.policies(), inputs_for, now);
  return forecast;
}

}  // namespace snug::scaler
