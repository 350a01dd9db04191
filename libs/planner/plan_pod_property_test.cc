#include <gtest/gtest.h>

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
    if (after.limit < before.limit && inputs.policy->only_raises_limits() && !container.boosted() &&
        inputs.restore != v1::RESTORE_ORIGINAL)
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
  // A wake-up goes ahead of what needs a turn or a trial.
  if (planner::IsWaking(pod) && (again.restarts || !again.canary.empty())) return "";
  return again.resizes ? "it needs another resize: " + again.Explain() : "";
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
    if (!decision.resizes) continue;
    ++resized;
    const std::string fault = FaultIn(decision, scenario);
    faults += fault.empty() ? 0 : 1;
    EXPECT_EQ(fault, "") << "scenario " << i << ", " << scenario.ToString()
                         << "plan: " << decision.Explain();
  }
  EXPECT_GT(resized, kScenarios / 3);
  using enum planner::Reason;
  for (const planner::Reason reason :
       {kAdvised, kReverted, kWokeUp, kFellAsleep, kRescued, kUndone, kBoosted, kBoostEnded,
        kEvicted, kLimitRange, kResourceQuota, kQosClass}) {
    EXPECT_GT(reasons[reason], 0) << NameOf(reason);
  }
}

}  // namespace
}  // namespace snug::test
