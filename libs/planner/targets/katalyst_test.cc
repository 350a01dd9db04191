#include <gmock/gmock.h>

#include "libs/planner/plan_pod.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using planner::Trigger;

class KatalystSizesTest : public testing::Test {
 protected:
  KatalystSizesTest() {
    policy.set_mode(v1::UPDATE_MODE_IN_PLACE);
    policy.mutable_katalyst();
  }

  void Want(absl::string_view sizes, const std::string& pod = "") {
    v1::ContainerSizing& entry = *policy.mutable_katalyst()->add_sizes();
    entry.set_pod(pod);
    entry.set_container("app");
    *entry.mutable_requests()->mutable_target() = Sizes(sizes).requests();
    *entry.mutable_limits()->mutable_target() = Sizes(sizes).limits();
  }

  planner::Decision Plan(const v1::Pod& pod, Trigger trigger = Trigger::kRunning) {
    inputs.trigger = trigger;
    inputs.policy = std::make_shared<v1::SizingPolicy>(policy);
    return PlanPod(pod, inputs, kNow);
  }

  std::string Outcome(const v1::Pod& pod, Trigger trigger = Trigger::kRunning) {
    const planner::Decision decision = Plan(pod, trigger);
    if (!decision.resizes) return std::string(NameOf(decision.reason));
    EXPECT_FALSE(Plan(decision.pod.value(), trigger).resizes);
    return Show(decision.pod.value().containers(0).resources());
  }
  std::string Admitted(absl::string_view sizes) {
    return Outcome(RunningPod(sizes), Trigger::kAdmission);
  }
  std::string Running(absl::string_view sizes) { return Outcome(RunningPod(sizes)); }

  v1::SizingPolicy policy;
  planner::PlanInputs inputs;
};

TEST_F(KatalystSizesTest, APodsOwnEntryReplacesTheWorkloadsWhole) {
  Want("400m/256Mi");
  EXPECT_EQ(Admitted("100m/64Mi"), "400m/256Mi");
  Want("900m/-", "web-0");
  EXPECT_EQ(Admitted("100m/64Mi"), "900m/64Mi");
}

TEST_F(KatalystSizesTest, NeverChangesTheQosClass) {
  Want("600m/-");
  for (const char* sizes : {"1/1Gi 1/1Gi", "-/-"}) {
    EXPECT_EQ(Plan(RunningPod(sizes), Trigger::kAdmission).Explain(), "qos changed");
    EXPECT_FALSE(Plan(RunningPod(sizes)).pod);
  }
  policy.mutable_katalyst()->clear_sizes();
  Want("600m/- 600m/-");
  EXPECT_EQ(Admitted("1/1Gi 1/1Gi"), "600m/1Gi 600m/1Gi");
}

TEST_F(KatalystSizesTest, CountsInitContainersBeforeAndAfter) {
  Want("600m/-");
  v1::Pod pod = RunningPod("1/1Gi 1/1Gi");
  AddContainer(pod, "migrate", "-/-", v1::CONTAINER_ROLE_INIT);
  EXPECT_EQ(Outcome(pod), "600m/1Gi 1/1Gi");
}

TEST_F(KatalystSizesTest, AppliesAllOrNothing) {
  Want("800m/128Mi");
  const planner::Decision decision = Plan(RunningPod("100m/64Mi 500m/256Mi"), Trigger::kAdmission);
  EXPECT_FALSE(decision.pod);
  EXPECT_EQ(decision.Explain(), "app: resource cpu request greater than limit");
  Want("1/-1Mi", "web-0");
  EXPECT_EQ(Admitted("100m/64Mi"), "InvalidAdvice");
}

TEST_F(KatalystSizesTest, AddsALimitAndNoAnnotationAtAdmission) {
  Want("300m/- 1/-");
  EXPECT_EQ(Admitted("100m/-"), "300m/- 1/-");
  const v1::Container container =
      Plan(RunningPod("100m/-"), Trigger::kAdmission).pod.value().containers(0);
  EXPECT_FALSE(container.has_original() || container.has_wanted());
}

TEST_F(KatalystSizesTest, HonoursOffAndTheApplyStrategyAtAdmission) {
  Want("300m/-");
  policy.mutable_katalyst()->set_only_named_pods(true);
  EXPECT_EQ(Admitted("100m/-"), "NearAdvice");
  policy.set_mode(v1::UPDATE_MODE_OFF);
  EXPECT_EQ(Admitted("100m/-"), "UpdateMode");
}

TEST_F(KatalystSizesTest, MatchesPodsByWhetherTheyAreNewerThanThePolicy) {
  Want("300m/-");
  policy.mutable_meta()->set_created_unix_seconds(1);
  policy.mutable_katalyst()->set_pod_age(v1::POD_AGE_NEWER);
  EXPECT_EQ(Admitted("100m/-"), "300m/-");
  EXPECT_EQ(Running("100m/-"), "UpdateMode");
  policy.mutable_katalyst()->set_pod_age(v1::POD_AGE_OLDER);
  EXPECT_EQ(Admitted("100m/-"), "UpdateMode");
  EXPECT_EQ(Running("100m/-"), "300m/-");
}

TEST_F(KatalystSizesTest, NotesWhatALivePodShouldHaveAndKeepsTheNoteCurrent) {
  Want("350m/-");
  EXPECT_FALSE(Plan(RunningPod("350m/-")).pod);
  policy.add_containers()->set_name("app");
  policy.mutable_containers(0)->set_may_restart(true);
  v1::Pod pod = Plan(RunningPod("100m/-")).pod.value();
  EXPECT_EQ(Show(pod.containers(0).wanted()), "350m/-");
  EXPECT_TRUE(pod.containers(0).wants_restart());

  *pod.mutable_containers(0)->mutable_resources() = Sizes("100m/-");
  Want("100m/-", "web-0");
  EXPECT_EQ(Show(Plan(pod).pod.value().containers(0).wanted()), "100m/-");
  policy.mutable_katalyst()->clear_sizes();
  EXPECT_EQ(Outcome(pod), "NoAdvice");
  EXPECT_EQ(Outcome(pod, Trigger::kAdmission), "350m/-");
  pod.set_wanted_error("not JSON");
  EXPECT_EQ(Outcome(pod, Trigger::kAdmission), "BadAnnotation");
}

TEST_F(KatalystSizesTest, WantsNothingFinerThanTheApiServerStores) {
  Want("123456789n/-");
  EXPECT_EQ(Running("1/-"), "124m/-");
  EXPECT_EQ(Running("124m/-"), "NearAdvice");
}

TEST_F(KatalystSizesTest, SetsNoMemoryLimitBelowUse) {
  Want("1/100Mi -/200Mi");
  EXPECT_EQ(Running("2/1Gi -/2Gi"), "1/100Mi -/2Gi");
  inputs.memory_in_use_bytes["app"] = Q("100Mi").Units();
  EXPECT_EQ(Running("2/1Gi -/2Gi"), "1/100Mi -/200Mi");
}

TEST_F(KatalystSizesTest, OnlyBestEffortFallsBackToEviction) {
  Want("350m/-");
  v1::Pod restarts = RunningPod("100m/-");
  restarts.mutable_containers(0)->add_restarts_on_resize("cpu");
  v1::Pod deferred = RunningPod("350m/-");
  deferred.set_resize_deferred_unix_seconds(absl::ToUnixSeconds(kNow) - 301);
  EXPECT_EQ(Outcome(restarts), "WouldRestart");
  EXPECT_EQ(Outcome(deferred), "CannotResize");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  EXPECT_EQ(Running("100m/-"), "350m/-");
  EXPECT_EQ(Outcome(restarts), "Evicted");
  EXPECT_EQ(Outcome(deferred), "Evicted");
  v1::Pod infeasible = RunningPod("350m/-");
  infeasible.set_resize_infeasible(true);
  EXPECT_EQ(Outcome(infeasible), "CannotResize");
}

TEST_F(KatalystSizesTest, RecreateEvictsOnlyWhereANewPodWouldHelp) {
  Want("350m/-");
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  EXPECT_EQ(Running("350m/-"), "NearAdvice");
  EXPECT_EQ(Running("100m/-"), "Evicted");
  inputs.stale = true;
  EXPECT_EQ(Running("100m/-"), "StaleView");
  inputs.stale = false;

  v1::Pod pod = RunningPod("100m/-");
  pod.mutable_meta()->mutable_controller()->set_kind("Job");
  EXPECT_EQ(Outcome(pod), "CannotEvict");
  Want("1/-", "web-0");
  EXPECT_EQ(Running("100m/-"), "CannotEvict");
  pod.mutable_meta()->mutable_controller()->set_kind("StatefulSet");
  EXPECT_EQ(Outcome(pod), "Evicted");
}

TEST_F(KatalystSizesTest, ASleeperStaysAtTheFloorAndWakesAtTheWantedSize) {
  Want("350m/- 1/-");
  v1::Pod pod = RunningPod("100m/- 200m/-");
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  EXPECT_EQ(Outcome(pod), "1m/- 200m/-");
  pod = Plan(pod).pod.value();
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_AWAKE);
  EXPECT_EQ(Outcome(pod), "350m/- 1/-");
}

}  // namespace
}  // namespace snug::test
