#include "services/scaler/metrics/forecasts.h"

#include "libs/savings/foresight.h"
#include "libs/savings/in_force.h"
#include "libs/savings/outlook.h"

namespace snug::scaler {
namespace {

// What the pods of one policy have in common.
struct Siblings {
  savings::Policy if_on;
  // The last one that was planned, if that took a pass over all.
  const v1::Pod* model = nullptr;
  savings::Outlook outlook;
};

void Add(const savings::Outlook& outlook, Forecast& forecast) {
  for (const Resource resource : kResources)
    savings::Of(forecast.net, resource) += savings::Of(outlook.Net(), resource);
  for (const savings::Held& held : outlook.held)
    savings::Of(forecast.held[held.reason], held.resource) += held.amount;
}

}  // namespace

Forecast ForecastFor(const std::string& ns, bool with_survey, const Context& context) {
  const absl::Time now = context.clock.Now();
  const cluster_state::ClusterView& view = context.view;
  // Both by the policy's UID.
  std::map<std::string, Siblings> by_policy;
  std::map<std::string, std::optional<CpuLoad>> loads;
  const auto load_under = [&](const v1::SizingPolicy& policy) {
    const auto [load, is_new] = loads.try_emplace(policy.meta().uid());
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
    const auto policy = view.policies().GoverningPolicyOf(pod->meta());
    if (!policy || pod->phase() == v1::POD_PHASE_FINISHED || pod->meta().deleting()) continue;
    auto& [if_on, model, outlook] = by_policy[policy->meta().uid()];
    if (!if_on) if_on = savings::IfOn(policy);
    if (model == nullptr || !savings::FaresLike(*model, *pod)) {
      planner::PlanInputs inputs = inputs_for(*pod, if_on);
      inputs.ignore_waits = true;
      const planner::Decision decision = savings::Foresee(*pod, inputs, view, now);
      outlook = savings::OutlookOf(*pod, inputs, decision, now);
      model = savings::TookAPermit(decision) ? pod.get() : nullptr;
    }
    Add(outlook, forecast);
    promises[pod->meta().name()] = {if_on, outlook.Net()};
  }
  if (with_survey)
    forecast.survey = savings::SurveyPods(pods, promises, view.policies(), inputs_for, now);
  return forecast;
}

}  // namespace snug::scaler
