#include "libs/planner/testing/planner_fixture.h"

namespace snug::test {
namespace {

using planner::Awaited;
using DecisionFactsTest = PlannerFixture;

TEST_F(DecisionFactsTest, ARescueIsUrgentAndAdviceIsNot) {
  EXPECT_FALSE(Plan(RunningPod("100m/100Mi")).urgent);
  record.add_rescues()->set_name("app");
  record.mutable_rescues(0)->set_killed_unix_seconds(Seconds());
  *record.mutable_rescues(0)->mutable_least() = Sizes("-/1Gi -/1Gi");
  EXPECT_TRUE(Plan(RunningPod("100m/100Mi -/512Mi")).urgent);
}

TEST_F(DecisionFactsTest, ExplainsEachThingOnce) {
  const planner::Remark full{Reason::kResourceQuota, "app", "it is full"};
  const planner::Remark other{Reason::kResourceQuota, "proxy", "it is full"};
  planner::Decision decision;
  decision.remarks = {full, other, full};
  EXPECT_EQ(decision.Explain(), "app: it is full; proxy: it is full");
}

TEST_F(DecisionFactsTest, AShrinkIsHeldUntilTheCanarysWindowEnds) {
  record.mutable_canary()->set_pod_uid("another");
  record.mutable_canary()->set_started_unix_seconds(Seconds() - 60);
  EXPECT_EQ(Plan(RunningPod("1/1Gi")).held_until, absl::InfiniteFuture());
  record.mutable_canary()->set_watched_unix_seconds(Seconds() - 30);
  EXPECT_EQ(Planned("1/1Gi"), "OnTrial");
  EXPECT_EQ(Plan(RunningPod("1/1Gi")).held_until, now + absl::Seconds(90));
}

TEST_F(DecisionFactsTest, AdviceWithinItsBoundsIsHeldUntilThePodIsOldEnough) {
  Advise("500m/1Gi", "1m/1Mi", "2/2Gi");
  const planner::Decision decision = Plan(RunningPod("1/1Gi"));
  EXPECT_EQ(decision.reason, Reason::kNearAdvice);
  EXPECT_TRUE(decision.awaits.empty());
  EXPECT_EQ(decision.held_until, now + absl::Hours(11));
  now = decision.held_until;
  EXPECT_EQ(Planned("1/1Gi"), "500m/1Gi");
}

TEST_F(DecisionFactsTest, SaysWhatAHeldChangeAwaits) {
  inputs.stale = true;
  EXPECT_TRUE(Plan(RunningPod("1/1Gi")).awaits.Has(Awaited::kSync));
  inputs.stale = false;
  EXPECT_TRUE(Plan(RunningPod("-/-")).awaits.Has(Awaited::kNewPod));
  v1::Pod pod = RunningPod("1/1Gi");
  pod.set_original_error("unreadable");
  EXPECT_EQ(Plan(pod).invalid.value().detail, "unreadable");
}

TEST_F(DecisionFactsTest, APodWhoseResizeWasRejectedIsEvictedIfTheModeAllows) {
  inputs.resize_rejected = true;
  EXPECT_EQ(Planned("100m/100Mi"), "CannotResize");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  EXPECT_TRUE(Plan(RunningPod("100m/100Mi")).evicts);
}

TEST_F(DecisionFactsTest, IgnoringWaitsShowsThatAYoungUnreadyPodWillBeEvicted) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  Advise("500m/1Gi", "1m/1Mi", "2/2Gi");
  record.mutable_canary()->set_pod_uid("another");
  record.mutable_canary()->set_started_unix_seconds(Seconds() - 60);
  v1::Pod pod = RunningPod("1/1Gi");
  pod.set_ready(false);
  EXPECT_FALSE(Plan(pod).evicts);
  inputs.ignore_waits = true;
  EXPECT_TRUE(Plan(pod).evicts);
}

}  // namespace
}  // namespace snug::test
