#include "libs/planner/testing/planner_fixture.h"

namespace snug::test {
namespace {

class BoostTest : public PlannerFixture {
 protected:
  BoostTest() { policy.mutable_boost()->set_factor(3); }

  v1::Pod Starting() {
    v1::Pod pod = Admitted(RunningPod(kTemplate));
    pod.set_ready(false);
    return pod;
  }

  v1::Pod Ready(v1::Pod pod) const {
    pod.set_ready(true);
    pod.set_ready_unix_seconds(Seconds());
    return pod;
  }

  static constexpr const char* kTemplate = "200m/384Mi 500m/512Mi";
};

TEST_F(BoostTest, MultipliesOrAddsToTheAdviceOnce) {
  EXPECT_EQ(AdmittedSize(kTemplate), "888m/511772986 2220m/682363981");
  EXPECT_EQ(Show(Admitted(Starting()).containers(0).resources()), "888m/511772986 2220m/682363981");
  EXPECT_EQ(Show(Starting().containers(0).before_boost()), kTemplate);
  *ForAll().mutable_boost()->mutable_extra() = ToProto(Q("1"));
  EXPECT_EQ(AdmittedSize(kTemplate), "1296m/511772986 3240m/682363981");
}

TEST_F(BoostTest, IsCappedByTheFlagALimitRangeAndALimitThatStays) {
  *Settings().mutable_max_cpu_boost() = ToProto(Q("800m"));
  EXPECT_EQ(AdmittedSize("200m/-"), "800m/511772986");
  inputs.limit_ranges = {MakeLimitRange({.max = "700m/-"})};
  EXPECT_EQ(AdmittedSize("200m/- 200m/-"), "700m/511772986 700m/-");
  ForAll().set_leaves_limits(true);
  EXPECT_EQ(AdmittedSize("200m/- 500m/-"), "499m/511772986 500m/-");
}

TEST_F(BoostTest, HoldsUntilReadyAndItsDurationThenEndsInPlaceWithoutATrial) {
  policy.mutable_boost()->set_seconds(30);
  v1::Pod pod = Starting();
  EXPECT_EQ(Planned(pod), "StartingUp");
  pod = Ready(pod);
  now += absl::Seconds(29);
  EXPECT_EQ(Planned(pod), "StartingUp");
  now += absl::Seconds(1);
  const planner::Decision decision = Plan(pod);
  EXPECT_EQ(decision.reason, Reason::kBoostEnded);
  EXPECT_TRUE(decision.canary.empty());
  EXPECT_EQ(Planned(pod), "296m/511772986 740m/682363981");
  // The annotation goes only after the resize.
  EXPECT_TRUE(decision.pod.value().containers(0).boosted());
  EXPECT_FALSE(Plan(decision.pod.value()).pod.value().containers(0).boosted());
}

TEST_F(BoostTest, WorksInModeOffFromTheTemplate) {
  policy.set_mode(v1::UPDATE_MODE_OFF);
  EXPECT_EQ(AdmittedSize(kTemplate), "600m/384Mi 1500m/512Mi");
  EXPECT_EQ(Planned(Ready(Starting())), kTemplate);
}

TEST_F(BoostTest, IsNotBegunWhereItCouldNotBeEnded) {
  v1::Pod pod = RunningPod("200m/-");
  pod.mutable_containers(0)->add_restarts_on_resize("cpu");
  EXPECT_FALSE(Admitted(pod).containers(0).boosted());
  inputs.cluster_resizes = false;
  EXPECT_EQ(AdmittedSize("200m/-"), "296m/511772986");
}

TEST_F(BoostTest, AContainerThatFallsAsleepBoostedWakesAtItsAdvice) {
  v1::Pod pod = Ready(Starting());
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  pod = Plan(pod).pod.value();
  EXPECT_EQ(Show(pod.containers(0).resources().requests()), "1m/1Ki");
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_AWAKE);
  EXPECT_EQ(Planned(pod), "296m/511772986 740m/682363981");
}

}  // namespace
}  // namespace snug::test
