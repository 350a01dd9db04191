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
                    const sizing::Surroundings& around) {
  for (const Resource resource : kResources) {
    const Size before = SizeOf(container.resources(), resource);
    const Size after = SizeOf(planned.resources(), resource);
    if (after.limit && after.request > after.limit) return "a request is above its limit";
    if (after.limit.has_value() != before.limit.has_value()) return "a limit came or went";
    if (before.request && after.request <= Quantity()) return "a request is gone";
    if (after != before && !IsLongLived(container)) return "an init container changed";
    if (after.limit < before.limit && around.policy->only_raises_limits() && !container.boosted() &&
        around.restore != v1::RESTORE_ORIGINAL)
      return "a limit was lowered unasked";
    const bool lowers_live_limit = resource == Resource::kMemory && after.limit < before.limit &&
                                   around.stage == sizing::Stage::kRunning;
    if (!lowers_live_limit) continue;
    if (!around.cluster_lowers_memory_limits && !RestartsFor(container, resource))
      return "the cluster cannot lower that limit";
    const auto use = around.memory_in_use_bytes.find(container.name());
    if (use == around.memory_in_use_bytes.end() || after.limit.value().Units() <= use->second)
      return "a limit may be below use";
  }
  return "";
}

std::string FaultIn(const sizing::Plan& plan, const Scenario& scenario) {
  const auto& [pod, around, ceilings] = scenario;
  const v1::Pod& planned = plan.pod.value();
  if (const auto violation = sizing::FindViolation(planned, around.limit_ranges))
    return violation->ToString();
  if (around.stage == sizing::Stage::kRunning && QosClassOf(planned) != QosClassOf(pod))
    return "the QoS class changed";
  const bool reverted =
      around.restore != v1::RESTORE_UNSPECIFIED && plan.reason == sizing::Reason::kReverted;
  if (!around.paused.empty() && plan.reason != sizing::Reason::kWokeUp && !reverted)
    return "a paused pod changed";
  for (const sizing::Ceiling& ceiling : ceilings) {
    const auto total = [&](const v1::Pod& each) {
      return FindOrZero(ceiling.of_limits ? TotalLimits(each) : TotalRequests(each),
                        NameOf(ceiling.resource));
    };
    if (total(planned) > std::max(ceiling.most, total(pod))) return "it grew through a ceiling";
  }
  for (int i = 0; i < pod.containers_size(); ++i) {
    if (std::string fault = FaultIn(pod.containers(i), planned.containers(i), around);
        !fault.empty())
      return fault;
  }
  const sizing::Plan again = PlanPod(planned, around, kNow);
  // A wake-up goes ahead of what needs a turn or a trial.
  if (sizing::IsWaking(pod) && (again.restarts || !again.trial.empty())) return "";
  return again.resizes ? "it needs another resize: " + again.Explain() : "";
}

TEST(PlannerPropertyTest, APlanIsValidKeepsTheQosClassAndIsAFixedPoint) {
  Scenarios scenarios(/*seed=*/1);
  std::map<sizing::Reason, int> reasons;
  int resized = 0;
  int faults = 0;
  for (int i = 0; i < kScenarios && faults < 5; ++i) {
    const Scenario scenario = scenarios.Next();
    const sizing::Plan plan = PlanPod(scenario.pod, scenario.around, kNow);
    ++reasons[plan.reason];
    if (!plan.resizes) continue;
    ++resized;
    const std::string fault = FaultIn(plan, scenario);
    faults += fault.empty() ? 0 : 1;
    EXPECT_EQ(fault, "") << "scenario " << i << ", " << scenario.ToString()
                         << "plan: " << plan.Explain();
  }
  EXPECT_GT(resized, kScenarios / 3);
  using enum sizing::Reason;
  for (const sizing::Reason reason :
       {kAdvised, kReverted, kWokeUp, kFellAsleep, kRescued, kUndone, kBoosted, kBoostEnded,
        kEvicted, kLimitRange, kResourceQuota, kQosClass}) {
    EXPECT_GT(reasons[reason], 0) << NameOf(reason);
  }
}

}  // namespace
}  // namespace snug::test
