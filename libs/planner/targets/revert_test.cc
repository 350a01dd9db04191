#include "libs/planner/targets/revert.h"

#include "libs/planner/testing/planner_fixture.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class RevertTest : public PlannerFixture {
 protected:
  RevertTest() {
    inputs.paused = "namespace shop";
    inputs.restore = v1::RESTORE_ORIGINAL;
  }

  static v1::Pod Changed(absl::string_view from, absl::string_view to) {
    v1::Pod pod = RunningPod(to);
    *pod.mutable_containers(0)->mutable_original() = Sizes(from);
    return pod;
  }

  static v1::Pod Sleeper(absl::string_view original, absl::string_view waking) {
    v1::Pod pod = Changed(original, "1m/1Ki");
    pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
    *pod.mutable_containers(0)->mutable_awake_requests() = Amounts(waking);
    return pod;
  }
};

TEST_F(RevertTest, PutsAPodBackAndThenHoldsIt) {
  const planner::Decision decision = Plan(Changed("1/1Gi 2/2Gi", "250m/256Mi 500m/512Mi"));
  EXPECT_EQ(decision.reason, Reason::kReverted);
  EXPECT_EQ(Show(decision.pod.value().containers(0).resources()), "1/1Gi 2/2Gi");
  EXPECT_TRUE(planner::IsRestored(decision.pod.value(), v1::RESTORE_ORIGINAL));
  EXPECT_EQ(Planned(decision.pod.value()), "Paused");
}

TEST_F(RevertTest, NeedsNoPolicyAndLeavesNewPodsAlone) {
  EXPECT_EQ(PlanPod(Changed("1/1Gi", "2/2Gi"), inputs, now).reason, Reason::kReverted);
  EXPECT_EQ(AdmittedSize("1/1Gi"), "1/1Gi");
}

TEST_F(RevertTest, LowersAMemoryLimitOnlyToWellAboveFreshUse) {
  const v1::Pod pod = Changed("100m/100Mi -/200Mi", "300m/400Mi -/800Mi");
  EXPECT_EQ(Planned(pod), "100m/100Mi -/800Mi");
  inputs.memory_in_use_bytes["app"] = Q("190Mi").Units();
  EXPECT_EQ(Planned(Plan(pod).pod.value()), "MemoryInUse");
  inputs.memory_in_use_bytes["app"] = Q("150Mi").Units();
  EXPECT_EQ(Planned(pod), "100m/100Mi -/200Mi");
}

TEST_F(RevertTest, NeverRestartsAContainerOrChangesTheQosClass) {
  v1::Pod pod = Changed("1/1Gi", "2/2Gi");
  pod.mutable_containers(0)->add_restarts_on_resize("memory");
  EXPECT_EQ(Planned(pod), "1/2Gi");
  EXPECT_FALSE(Plan(pod).Disrupts());
  EXPECT_EQ(Planned(Changed("1/1Gi 1/1Gi", "500m/512Mi 1/1Gi")), "QosClass");
  EXPECT_THAT(Plan(Changed("-/-", "1/1Gi")).Explain(), HasSubstr("only a new pod"));
}

TEST_F(RevertTest, RestoresASleeperToItsOriginalOrItsWakingSize) {
  EXPECT_EQ(Planned(Sleeper("1/1Gi", "250m/256Mi")), "1/1Gi");
  inputs.restore = v1::RESTORE_SLEEPERS;
  const planner::Decision decision = Plan(Sleeper("1/1Gi", "250m/256Mi"));
  EXPECT_EQ(
      decision.Explain(),
      "namespace shop is paused; app: from cpu 1m, memory 1Ki back to cpu 250m, memory 256Mi");
  EXPECT_EQ(Planned(decision.pod.value()), "Paused");
  EXPECT_EQ(Planned(Changed("1/1Gi", "2/2Gi")), "Paused");
}

TEST_F(RevertTest, ASleeperTakesTheRoomThatThereIsAndTheRestLater) {
  inputs.restore = v1::RESTORE_SLEEPERS;
  inputs.headroom = [](const planner::Growth&) {
    return planner::Ceilings{
        {.resource = Resource::kCpu, .most = Q("100m"), .reason = Reason::kResourceQuota}};
  };
  const v1::Pod part = Plan(Sleeper("1/1Gi", "250m/256Mi")).pod.value();
  EXPECT_EQ(Show(part.containers(0).resources()), "100m/256Mi");
  EXPECT_FALSE(planner::IsRestored(part, v1::RESTORE_SLEEPERS));
  inputs.headroom = planner::PlanInputs().headroom;
  EXPECT_EQ(Planned(part), "250m/256Mi");
}

using LimitsTest = PlannerFixture;

TEST_F(LimitsTest, ThatOnlyRiseAreNotLoweredInARunningOrANewPod) {
  policy.set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  inputs.memory_in_use_bytes["app"] = Q("100Mi").Units();
  Advise("2/256Mi");
  EXPECT_EQ(Planned("1/1Gi 2/2Gi"), "2/256Mi 2/2Gi");
  EXPECT_EQ(AdmittedSize("1/1Gi 2/2Gi"), "2/256Mi 2/2Gi");
  EXPECT_EQ(Planned("1/1Gi 1/1Gi"), "2/1Gi 2/1Gi");
  EXPECT_THAT(Plan(RunningPod("2/1Gi 2/1Gi")).Explain(), HasSubstr("snug.dev/limits"));
}

TEST_F(LimitsTest, AStepNamesTheStrictestLimitRange) {
  for (const auto& [name, most] : {std::pair("loose", "3/-"), {"tight", "2/-"}, {"wide", "4/-"}}) {
    auto range = std::make_shared<v1::LimitRange>(*MakeLimitRange({.max = most}));
    range->mutable_meta()->set_name(name);
    inputs.limit_ranges.push_back(range);
  }
  Advise("1/1Gi");
  EXPECT_THAT(Plan(RunningPod("100m/1Gi 1/-")).Explain(),
              HasSubstr("cpu limit is bound to 2 instead of 10 by LimitRange tight"));
}

}  // namespace
}  // namespace snug::test
