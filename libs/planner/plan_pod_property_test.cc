#include <gtest/gtest.h>

#include "libs/planner/bounds/headroom.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/planner/testing/scenarios.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/first_size.h"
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

// Written apart from the planner's rule, from the settings that the scenarios have.
std::string FaultInLimit(const v1::Container& container, const v1::Container& planned,
                         Resource resource, const planner::PlanInputs& inputs) {
  const std::optional<Quantity> before = SizeOf(container.resources(), resource).limit;
  const std::optional<Quantity> after = SizeOf(planned.resources(), resource).limit;
  // A boost and a revert are asked for, and sleep may have lost the template's size.
  if (after == before || container.boosted() || planned.boosted() ||
      inputs.restore == v1::RESTORE_ORIGINAL || IsLeftBySleep(container, resource))
    return "";
  const Quantity first =
      (container.has_original() ? SizeOf(container.original(), resource).limit : before).value();
  // Without that much, the API server would refuse the pod.
  if (after > before &&
      after <= std::max(planner::ContainerRange(inputs.limit_ranges, resource).min,
                        planner::PodRange(inputs.limit_ranges, resource).min))
    return "";
  const std::optional<Quantity> annotated = Find(inputs.limit_settings.max, NameOf(resource));
  if (after > before && annotated && after > std::max(*annotated, first))
    return "a limit passes its annotation";
  const v1::SizingPolicy& policy = *inputs.policy;
  if (policy.limit_rule() != v1::LIMIT_RULE_RAISE_ONLY && policy.status().conditions().empty() &&
      !inputs.limit_settings.burstable)
    return "";
  if (after < before) return after < first ? "a limit is below the template's unasked" : "";
  const v1::ContainerPolicy& rules = PolicyFor(policy, container.name());
  Quantity bound = std::max({FromAmount(resource, 8 * ToAmount(resource, first)),
                             Find(rules.min_allowed(), NameOf(resource)).value_or(first)});
  bound = Find(rules.max_allowed(), NameOf(resource)).value_or(annotated.value_or(bound));
  return after > std::max(bound, first) ? "a limit passes its bound" : "";
}

std::string FaultInMemory(const v1::Container& container, const Size& before, const Size& after,
                          const planner::PlanInputs& inputs) {
  if (after.limit >= before.limit || inputs.trigger != planner::Trigger::kRunning) return "";
  if (!inputs.cluster_lowers_memory_limits && !RestartsFor(container, Resource::kMemory))
    return "the cluster cannot lower that limit";
  // It waits to start again, and so uses nothing.
  if (container.has_oom_kill() && container.running_unix_seconds() == 0) return "";
  const auto use = inputs.memory_in_use_bytes.find(container.name());
  const bool safe =
      use != inputs.memory_in_use_bytes.end() && after.limit.value().Units() > use->second;
  return safe ? "" : "a limit may be below use";
}

std::string FaultIn(const v1::Container& container, const v1::Container& planned,
                    const planner::PlanInputs& inputs) {
  for (const Resource resource : kResources) {
    const Size before = SizeOf(container.resources(), resource);
    const Size after = SizeOf(planned.resources(), resource);
    if (after.limit && after.request > after.limit) return "a request is above its limit";
    if (after.limit.has_value() != before.limit.has_value()) return "a limit came or went";
    if (before.request > Quantity() && after.request <= Quantity()) return "a request is gone";
    if (before.limit == Quantity() && after != before) return "a limit of zero changed";
    if (after != before && !IsLongLived(container)) return "an init container changed";
    if (std::string fault = FaultInLimit(container, planned, resource, inputs); !fault.empty())
      return fault;
  }
  return FaultInMemory(container, SizeOf(container.resources(), Resource::kMemory),
                       SizeOf(planned.resources(), Resource::kMemory), inputs);
}

std::string FaultInRoom(const v1::Pod& planned, const Scenario& scenario) {
  const auto& [pod, inputs, ceilings] = scenario;
  for (const planner::Ceiling& ceiling : ceilings) {
    const auto total = [&](const v1::Pod& each) {
      return FindOrZero(ceiling.of_limits ? TotalLimits(each) : TotalRequests(each),
                        NameOf(ceiling.resource));
    };
    if (!ceiling.per_container && total(planned) > std::max(ceiling.most, total(pod)))
      return "it grew through a ceiling";
    for (int i = 0; ceiling.per_container && i < pod.containers_size(); ++i) {
      const auto limit = [&](const v1::Pod& each) {
        return SizeOf(each.containers(i).resources(), ceiling.resource).limit.value_or(Quantity());
      };
      if (limit(planned) > std::max(ceiling.most, limit(pod))) return "a limit grew past the node";
    }
  }
  // What is restored must not depend on Snug any longer.
  if (inputs.restore != v1::RESTORE_UNSPECIFIED) return "";
  for (const auto& [name, left] : inputs.room_on_node().value_or(planner::NodeRoom()).left) {
    if (FindOrZero(TotalRequests(planned), name) >
        std::max(left, FindOrZero(TotalRequests(pod), name)))
      return "the kubelet would defer it";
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
  if (std::string fault = FaultInRoom(planned, scenario); !fault.empty()) return fault;
  if (decision.restarts && !pod.do_not_disrupt().empty() && !planner::IsWaking(pod))
    return "a marked pod is restarted";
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
  if (!pod.do_not_disrupt().empty()) return "a marked pod is evicted";
  if (!inputs.can_be_placed(pod)) return "its replacement has nowhere to run";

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
        kEvicted, kThrottled, kNodeFull, kNodeSize, kLimitBound, kCannotEvict, kLimitRange,
        kResourceQuota, kQosClass}) {
    EXPECT_GT(reasons[reason], 0) << NameOf(reason);
  }
}

}  // namespace
}  // namespace snug::test
