#include <absl/strings/str_cat.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include "libs/planner/plan_pod.h"
#include "libs/planner/previous/plan_pod.h"
#include "libs/planner/testing/scenarios.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

previous::PlanInputs AsBefore(const Scenario& scenario) {
  const planner::PlanInputs& in = scenario.inputs;
  previous::PlanInputs out{.trigger = static_cast<previous::Trigger>(in.trigger),
                           .settings = in.settings,
                           .policy = in.policy,
                           .limit_ranges = in.limit_ranges,
                           .resource_quotas = in.resource_quotas,
                           .record = in.record,
                           .history = in.history,
                           .paused = in.paused,
                           .restore = in.restore,
                           .shrinking_stopped_until = in.shrinking_stopped_until,
                           .cluster_resizes = in.cluster_resizes,
                           .cluster_lowers_memory_limits = in.cluster_lowers_memory_limits,
                           .only_at_creation = in.only_at_creation,
                           .memory_in_use_bytes = in.memory_in_use_bytes,
                           .left_on_node = in.left_on_node,
                           .stale = in.stale,
                           .may_restart = in.may_restart};
  for (const planner::OtherOwner& each : in.other_owners)
    out.other_owners.push_back({each.container, each.resource, each.name});
  previous::Ceilings ceilings;
  for (const planner::Ceiling& each : scenario.ceilings)
    ceilings.push_back({each.resource, each.of_limits, each.most,
                        static_cast<previous::Reason>(each.reason), each.source});
  out.headroom = [ceilings](const previous::Growth&) { return ceilings; };
  return out;
}

template <typename Decision>
std::string Plan(const Decision& decision) {
  std::string text = absl::StrCat(NameOf(decision.reason), " ", decision.resizes, decision.restarts,
                                  decision.Disrupts(), " ");
  for (const v1::Shrink& shrink : decision.canary) text += shrink.ShortDebugString();
  return text;
}

template <typename Decision>
std::string Reasons(const Decision& decision) {
  std::string text;
  for (const auto& remark : decision.remarks)
    absl::StrAppend(&text, NameOf(remark.reason), ": ", remark.ToString(), "\n");
  return text;
}

void Compare(uint64_t seed, bool in_trouble) {
  Scenarios scenarios(seed);
  std::map<std::string, int> seen;
  int different = 0;
  for (int i = 0; i < 100'000; ++i) {
    const Scenario scenario = in_trouble ? scenarios.NextInTrouble() : scenarios.Next();
    previous::Decision before = PlanPod(scenario.pod, AsBefore(scenario), kNow);
    // It cleared the advice to plan without it, and then said that there was none.
    if (before.Evicts() && !scenario.inputs.policy->status().advice().empty())
      std::erase_if(before.remarks,
                    [](const auto& each) { return each.reason == previous::Reason::kNoAdvice; });
    const planner::Decision after = PlanPod(scenario.pod, scenario.inputs, kNow);
    ++seen[std::string(NameOf(after.reason))];
    const bool same_pod =
        before.pod.has_value() == after.pod.has_value() &&
        (!after.pod || google::protobuf::util::MessageDifferencer::Equals(*before.pod, *after.pod));
    const bool same_facts =
        before.Took(previous::Reason::kStaleView) == after.awaits.Has(planner::Awaited::kSync) &&
        before.Took(previous::Reason::kResourceQuota) == after.awaits.Has(planner::Awaited::kQuota);
    if (same_pod && same_facts && Plan(before) == Plan(after) && Reasons(before) == Reasons(after))
      continue;
    ++seen[same_pod && Plan(before) == Plan(after) ? "~other remarks" : "~other plan"];
    if (++different <= 6)
      ADD_FAILURE() << "scenario " << i << ", " << scenario.ToString() << Plan(before) << "\n"
                    << Reasons(before) << "became " << Plan(after) << "\n"
                    << Reasons(after) << "same pod: " << same_pod;
  }
  std::cout << testing::PrintToString(seen) << "\n";
  EXPECT_EQ(different, 0);
}

TEST(PreviousPlannerTest, DecidesTheSame) { Compare(/*seed=*/1, /*in_trouble=*/false); }
TEST(PreviousPlannerTest, DecidesTheSameForPodsInTrouble) {
  Compare(/*seed=*/2, /*in_trouble=*/true);
}

}  // namespace
}  // namespace snug::test
