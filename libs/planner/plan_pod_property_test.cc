#include <gtest/gtest.h>

#include "libs/planner/bounds/headroom.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/planner/testing/scenarios.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

// The sanitizers make each one twenty times slower.
#ifdef __SANITIZE_ADDRESS__
constexpr int kScenarios = 5'000;
#else
constexpr int kScenarios = 100'000;
#endif

std::string FaultIn(const v1::Container& container, const v1::Container& planned,
                    const planner::PlanInputs& inputs) {
  for (const Resource resource : kResources) {
    const Size before = SizeOf(container.resources(), resource);
    const Size after = SizeOf(planned.resources(), resource);
    if (after.limit && after.request > after.limit) return "a request is above its limit";
    if (after.limit.has_value() != before.limit.has_value()) return "a limit came or went";
    if (before.request && after.request <= Quantity()) return "a request is gone";
    if (after != before && !IsLongLived(container)) return "an init container changed";
    if (after.limit < before.limit && inputs.policy->limit_rule() == v1::LIMIT_RULE_RAISE_ONLY &&
        !container.boosted() && inputs.restore != v1::RESTORE_ORIGINAL)
      return "a limit was lowered unasked";
    const bool lowers_live_limit = resource == Resource::kMemory && after.limit < before.limit &&
                                   inputs.trigger == planner::Trigger::kRunning;
    if (!lowers_live_limit) continue;
    if (!inputs.cluster_lowers_memory_limits && !RestartsFor(container, resource))
      return "the cluster cannot lower that limit";
    const auto use = inputs.memory_in_use_bytes.find(container.name());
    if (use == inputs.memory_in_use_bytes.end() || after.limit.value().Units() <= use->second)
      return "a limit may be below use";
  }
  return "";
}

std::string FaultIn(const planner::Decision& decision, const Scenario& scenario) {
  const auto& [pod, inputs, ceilings] = scenario;
  const v1::Pod& planned = decision.pod.value();
  if (const auto violation = planner::FindViolation(planned, inputs.limit_ranges))
    return violation->ToString();
  if (inputs.trigger == planner::Trigger::kRunning && QosClassOf(planned) != QosClassOf(pod))
    return "the QoS class changed";
  const bool reverted =
      inputs.restore != v1::RESTORE_UNSPECIFIED && decision.reason == planner::Reason::kReverted;
  if (!inputs.paused.empty() && decision.reason != planner::Reason::kWokeUp && !reverted)
    return "a paused pod changed";
  for (const planner::Ceiling& ceiling : ceilings) {
    const auto total = [&](const v1::Pod& each) {
      return FindOrZero(ceiling.of_limits ? TotalLimits(each) : TotalRequests(each),
                        NameOf(ceiling.resource));
    };
    if (total(planned) > std::max(ceiling.most, total(pod))) return "it grew through a ceiling";
  }
  for (int i = 0; i < pod.containers_size(); ++i) {
    if (std::string fault = FaultIn(pod.containers(i), planned.containers(i), inputs);
        !fault.empty())
      return fault;
  }
  const planner::Decision again = PlanPod(planned, inputs, kNow);
  // A wake-up goes ahead of what needs a restart permit or a canary.
  if (planner::IsWaking(pod) && (again.restarts || !again.canary.empty())) return "";
  return again.resizes ? "it needs another resize: " + again.Explain() : "";
}

// What the pod's controller would ask for next.
v1::Pod FromTemplate(const v1::Pod& pod) {
  v1::Pod fresh = RunningPod("-/-");
  fresh.clear_containers();
  for (const v1::Container& container : pod.containers()) {
    v1::Container& copy = AddContainer(fresh, container.name(), "-/-", container.role());
    *copy.mutable_resources() =
        container.has_original() ? container.original() : container.resources();
    *copy.mutable_restarts_on_resize() = container.restarts_on_resize();
  }
  return fresh;
}

std::string FaultInEviction(const planner::Decision& decision, const Scenario& scenario) {
  const auto& [pod, inputs, ceilings] = scenario;
  const v1::UpdateMode mode = inputs.policy->mode();
  if (inputs.trigger != planner::Trigger::kRunning) return "a new pod is evicted";
  if (decision.resizes) return "it is resized as well";
  if (mode != v1::UPDATE_MODE_RECREATE && mode != v1::UPDATE_MODE_IN_PLACE_OR_RECREATE)
    return "the mode allows no eviction";
  if (!inputs.paused.empty()) return "a paused pod is evicted";
  if (inputs.stale) return "it is evicted on a stale view";
  if (planner::HasSleeper(pod)) return "a sleeper is evicted";

  // The replacement goes through the whole planner, as it would in the mutator, but for its boost.
  planner::PlanInputs later = inputs;
  auto policy = std::make_shared<v1::SizingPolicy>(*inputs.policy);
  policy->clear_boost();
  later.policy = policy;
  later.trigger = planner::Trigger::kAdmission;
  const v1::Pod requested = FromTemplate(pod);
  const v1::Pod replacement = PlanPod(requested, later, kNow).pod.value_or(requested);
  if (const auto violation = planner::FindViolation(replacement, inputs.limit_ranges))
    return "its replacement cannot be created: " + violation->ToString();
  if (planner::FindExcess(ceilings, requested, replacement))
    return "its replacement grows through a ceiling";
  if (!Resizes(pod, replacement)) return "its replacement has the same size";
  const bool may_shrink = kNow >= inputs.shrinking_stopped_until && !inputs.Record().has_canary();
  if (!may_shrink && !planner::Grows(pod, replacement))
    return "it is evicted only to shrink, while shrinks are held";
  later.trigger = planner::Trigger::kRunning;
  const planner::Decision again = PlanPod(replacement, later, kNow);
  return again.evicts ? "its replacement is evicted too: " + again.Explain() : "";
}

TEST(PlannerPropertyTest, APlanIsValidKeepsTheQosClassAndIsAFixedPoint) {
  Scenarios scenarios(/*seed=*/1);
  std::map<planner::Reason, int> reasons;
  int resized = 0;
  int faults = 0;
  for (int i = 0; i < kScenarios && faults < 5; ++i) {
    const Scenario scenario = scenarios.Next();
    const planner::Decision decision = PlanPod(scenario.pod, scenario.inputs, kNow);
    ++reasons[decision.reason];
    if (!decision.resizes && !decision.evicts) continue;
    resized += decision.resizes ? 1 : 0;
    const std::string fault =
        decision.evicts ? FaultInEviction(decision, scenario) : FaultIn(decision, scenario);
    faults += fault.empty() ? 0 : 1;
    EXPECT_EQ(fault, "") << "scenario " << i << ", " << scenario.ToString()
                         << "plan: " << decision.Explain();
  }
  EXPECT_GT(resized, kScenarios / 3);
  EXPECT_GT(reasons[planner::Reason::kEvicted], kScenarios / 200);
  using enum planner::Reason;
  for (const planner::Reason reason :
       {kAdvised, kReverted, kWokeUp, kFellAsleep, kRescued, kUndone, kBoosted, kBoostEnded,
        kEvicted, kLimitRange, kResourceQuota, kQosClass}) {
    EXPECT_GT(reasons[reason], 0) << NameOf(reason);
  }
}

}  // namespace
}  // namespace snug::test
