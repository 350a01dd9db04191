#include <gmock/gmock.h>

#include "libs/planner/plan_pod.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using planner::Reason;

class SleepTest : public testing::Test {
 protected:
  v1::Container& App() { return *pod.mutable_containers(0); }
  std::string Size() { return Show(App().resources()); }
  std::string Remembered() { return Show(App().awake_requests()); }

  // Plans and applies; the result must need no second plan.
  Reason Report(v1::Activity activity) {
    App().set_activity(activity);
    const planner::Decision decision = PlanPod(pod, inputs, kNow);
    changed = decision.pod.has_value();
    if (decision.pod) pod = *decision.pod;
    EXPECT_FALSE(PlanPod(pod, inputs, kNow).resizes);
    return decision.reason;
  }
  Reason Sleep() { return Report(v1::ACTIVITY_ASLEEP); }
  Reason Wake() { return Report(v1::ACTIVITY_AWAKE); }

  void Advise(absl::string_view target) {
    inputs.policy = std::make_shared<v1::SizingPolicy>(Advising(target));
  }

  v1::Pod pod = RunningPod("250m/192Mi");
  planner::PlanInputs inputs;
  bool changed = false;
};

TEST_F(SleepTest, ShrinksToTheFloorAndRestores) {
  EXPECT_EQ(Sleep(), Reason::kFellAsleep);
  EXPECT_EQ(Size(), "1m/1Ki");
  EXPECT_EQ(Remembered(), "250m/192Mi");
  Sleep();
  EXPECT_FALSE(changed);
  EXPECT_EQ(Wake(), Reason::kWokeUp);
  EXPECT_EQ(Size(), "250m/192Mi");
  EXPECT_EQ(Remembered(), "250m/192Mi");
}

TEST_F(SleepTest, AContainerThatNeverSleptGetsNoWrite) {
  Wake();
  EXPECT_FALSE(changed);
}

TEST_F(SleepTest, LeavesLimitsAbsentRequestsAndOtherContainers) {
  pod = RunningPod("400m/- 1/-");
  AddContainer(pod, "proxy", "50m/-");
  Sleep();
  EXPECT_EQ(Size(), "1m/- 1/-");
  EXPECT_EQ(Show(pod.containers(1).resources()), "50m/-");
  EXPECT_EQ(Show(pod.containers(1).awake_requests()), "50m/-");
}

TEST_F(SleepTest, SkipsAGuaranteedPodAndOneThatWouldRestart) {
  pod = RunningPod("500m/256Mi 500m/256Mi");
  EXPECT_EQ(Sleep(), Reason::kQosClass);
  EXPECT_EQ(Size(), "500m/256Mi 500m/256Mi");
  EXPECT_EQ(Remembered(), "500m/256Mi");

  pod = RunningPod("250m/192Mi");
  App().add_restarts_on_resize("memory");
  EXPECT_EQ(Sleep(), Reason::kWouldRestart);
  EXPECT_EQ(Size(), "250m/192Mi");
}

TEST_F(SleepTest, ABadAnnotationHoldsSleepButNotAdvice) {
  pod.set_sleep_error("not JSON");
  EXPECT_EQ(Sleep(), Reason::kBadAnnotation);
  EXPECT_FALSE(changed);
  Advise("500m/192Mi");
  EXPECT_EQ(Wake(), Reason::kAdvised);
}

TEST_F(SleepTest, KeepsAResizeThatSomebodyElseMade) {
  Sleep();
  Wake();
  *App().mutable_resources() = Sizes("600m/192Mi");
  Wake();
  EXPECT_FALSE(changed);
  Sleep();
  Wake();
  EXPECT_EQ(Size(), "600m/192Mi");
}

TEST_F(SleepTest, RestoresFromAnnotationsThatSomebodyElseWroteAndLeavesOtherResources) {
  pod = RunningPod("1m/1Ki");
  Set(*App().mutable_resources()->mutable_requests(), "ephemeral-storage", Q("2Gi"));
  *App().mutable_awake_requests() = Amounts("0.75/64Mi");
  Wake();
  EXPECT_EQ(Size(), "750m/64Mi");
  EXPECT_EQ(Find(App().resources().requests(), "ephemeral-storage"), Q("2Gi"));
}

TEST_F(SleepTest, SaysSoIfTheClusterCannotResize) {
  inputs.cluster_resizes = false;
  EXPECT_EQ(Sleep(), Reason::kCannotResize);
  EXPECT_FALSE(changed);
}

TEST_F(SleepTest, NeverRemembersAFloor) {
  pod = RunningPod("1m/192Mi");
  Sleep();
  EXPECT_EQ(Remembered(), "-/192Mi");
}

TEST_F(SleepTest, FinishesAShrinkThatStoppedAfterTheAnnotations) {
  *App().mutable_awake_requests() = Amounts("250m/192Mi");
  EXPECT_EQ(Sleep(), Reason::kFellAsleep);
}

TEST_F(SleepTest, StaysAtTheFloorUnderNewAdviceAndWakesAtIt) {
  pod = RunningPod("250m/192Mi 500m/-");
  Sleep();
  Advise("1/256Mi");
  Sleep();
  EXPECT_EQ(Size(), "1m/1Ki 500m/-");
  EXPECT_EQ(Remembered(), "1/256Mi");
  Wake();
  EXPECT_EQ(Size(), "1/256Mi 2/-");
  EXPECT_EQ(Show(App().original()), "250m/192Mi 500m/-");
}

TEST_F(SleepTest, WakesWithinItsLimitIfTheAdviceIsGone) {
  pod = RunningPod("1m/1Ki 500m/-");
  *App().mutable_awake_requests() = Amounts("1/256Mi");
  Wake();
  EXPECT_EQ(Size(), "500m/256Mi 500m/-");
}

TEST_F(SleepTest, WakesEvenIfTheAdviceCannotBeFollowedWhole) {
  pod = RunningPod("250m/192Mi 500m/-");
  Sleep();
  Advise("1/192Mi");
  inputs.limit_ranges = {MakeLimitRange({.max = "600m/-", .per_pod = true})};
  EXPECT_EQ(Wake(), Reason::kWokeUp);
  EXPECT_EQ(Size(), "600m/192Mi 600m/-");
}

TEST_F(SleepTest, TheFloorRisesToWhatALimitRangeAllows) {
  for (const bool per_pod : {false, true}) {
    pod = RunningPod("250m/192Mi 1/256Mi");
    inputs.limit_ranges = {MakeLimitRange({.min = "50m/-", .ratio = "-/4", .per_pod = per_pod})};
    Sleep();
    EXPECT_EQ(Size(), "50m/64Mi 1/256Mi");
    inputs.limit_ranges.clear();
    Wake();
    EXPECT_EQ(Size(), "250m/192Mi 1/256Mi");
    Wake();
    EXPECT_TRUE(App().raised_floor().empty());
  }
}

TEST_F(SleepTest, RemembersNoAdviceThatItCouldNotWakeTo) {
  pod = RunningPod("250m/192Mi 500m/-");
  Sleep();
  Advise("1/192Mi");
  inputs.limit_ranges = {MakeLimitRange({.max = "600m/-", .per_pod = true})};
  EXPECT_EQ(Sleep(), Reason::kLimitRange);
  EXPECT_EQ(Remembered(), "600m/192Mi");
}

TEST_F(SleepTest, WakesAtTheMinimumOfALimitRangeThatCameMeanwhile) {
  Sleep();
  inputs.limit_ranges = {MakeLimitRange({.min = "400m/-"})};
  Wake();
  EXPECT_EQ(Size(), "400m/192Mi");
}

TEST_F(SleepTest, AdviceAtTheFloorIsNotTakenForSleep) {
  Sleep();
  Wake();
  Advise("1m/192Mi");
  Wake();
  inputs.policy = nullptr;
  Wake();
  EXPECT_EQ(Size(), "1m/192Mi");
}

TEST_F(SleepTest, TakesNoLimitRatioFromAFloorWhoseAnnotationIsLost) {
  pod = RunningPod("1m/1Ki 1/512Mi");
  Advise("100m/250Mi");
  Wake();
  EXPECT_EQ(Size(), "100m/250Mi 1/512Mi");
  Advise("2/250Mi");
  Wake();
  EXPECT_EQ(Size(), "2/250Mi 2/512Mi");
}

TEST_F(SleepTest, RestoresAsMuchAsAQuotaAllowsAndTheRestLater) {
  Sleep();
  inputs.headroom = [](const planner::Growth& growth) {
    EXPECT_TRUE(growth.urgent);
    return planner::Ceilings{
        {.resource = Resource::kCpu, .most = Q("100m"), .reason = Reason::kResourceQuota}};
  };
  EXPECT_EQ(Wake(), Reason::kWokeUp);
  EXPECT_EQ(Size(), "100m/192Mi");
  EXPECT_EQ(Wake(), Reason::kResourceQuota);
  Sleep();
  EXPECT_EQ(Size(), "1m/1Ki");
  inputs.headroom = planner::PlanInputs().headroom;
  Wake();
  EXPECT_EQ(Size(), "250m/192Mi");
}

TEST_F(SleepTest, RestoresWhatIsLeftOnAFullNodeAndTheRestOnceThereIsRoom) {
  const auto allocate = [&](absl::string_view sizes) {
    *App().mutable_in_force() = Sizes(sizes);
    *App().mutable_allocated() = Amounts(sizes);
  };
  const auto leave = [&](absl::string_view left) {
    inputs.room_on_node = [left] {
      return planner::NodeRoom{FromProto(Amounts("16/64Gi")), FromProto(Amounts(left))};
    };
  };
  pod.set_node_name("node");
  Sleep();
  allocate("1m/1Ki");
  Wake();
  // Another pod has taken the room first.
  pod.set_resize_deferred_unix_seconds(1);
  leave("100m/1Gi");
  Wake();
  EXPECT_EQ(Size(), "100m/192Mi");

  allocate("100m/192Mi");
  pod.set_resize_deferred_unix_seconds(0);
  EXPECT_EQ(Wake(), Reason::kNodeFull);
  EXPECT_EQ(Size(), "100m/192Mi");
  leave("1/1Gi");
  Wake();
  EXPECT_EQ(Size(), "250m/192Mi");
}

TEST_F(SleepTest, AStaleViewWakesButDoesNotShrink) {
  Sleep();
  inputs.stale = true;
  EXPECT_EQ(Wake(), Reason::kWokeUp);
  EXPECT_EQ(Sleep(), Reason::kStaleView);
  EXPECT_EQ(Size(), "250m/192Mi");
}

}  // namespace
}  // namespace snug::test
