#include "libs/planner/testing/planner_fixture.h"
#include "libs/resources/first_size.h"

namespace snug::test {
namespace {

using PlannerTest = PlannerFixture;

class AdmissionTest : public PlannerTest {
 protected:
  AdmissionTest() { inputs.trigger = Trigger::kAdmission; }
};

TEST_F(AdmissionTest, KeepsTheRatioOfLimitToRequest) {
  EXPECT_EQ(Planned("200m/384Mi 500m/512Mi"), "296m/511772986 740m/682363981");
  EXPECT_EQ(Planned("200m/384Mi 200m/-"), "296m/511772986 296m/-");
  EXPECT_EQ(Planned("-/-"), "296m/511772986");
}

TEST_F(AdmissionTest, RemembersTheFirstSizeAndScalesLimitsFromIt) {
  policy = Advising("1m/-");
  const v1::Pod tiny = Plan(RunningPod("200m/- 500m/-")).pod.value();
  EXPECT_EQ(Show(tiny.containers(0).resources()), "1m/- 2m/-");
  EXPECT_FALSE(Plan(tiny).pod);

  policy = Advising("400m/-");
  EXPECT_EQ(Planned(tiny), "400m/- 1/-");
  EXPECT_EQ(Show(Plan(tiny).pod.value().containers(0).original()), "200m/- 500m/-");
}

TEST_F(AdmissionTest, RequestsOnlyStopsAtTheLimit) {
  policy = Advising("587m/-");
  ForAll().set_leaves_limits(true);
  EXPECT_EQ(Planned("200m/384Mi 500m/512Mi"), "500m/384Mi 500m/512Mi");
}

TEST_F(AdmissionTest, AppliesThePolicyToAnyRecommendersAdvice) {
  v1::ContainerPolicy& all = ForAll();
  *all.mutable_max_allowed() = Amounts("250m/-");
  all.set_leaves_memory(true);
  EXPECT_EQ(Planned("200m/384Mi"), "250m/384Mi");
  all.set_off(true);
  EXPECT_EQ(Planned("200m/384Mi"), "NearAdvice");
}

TEST_F(AdmissionTest, IgnoresAdviceThatIsNotPositive) {
  policy = Advising("0/-1Mi");
  EXPECT_EQ(Planned("200m/384Mi"), "NearAdvice");
}

TEST_F(AdmissionTest, ALimitRangeCapsTheLimitAndKeepsTheRequest) {
  policy = Advising("-/768Mi");
  inputs.limit_ranges = {MakeLimitRange({.max = "-/2560Mi"})};
  EXPECT_EQ(Planned("-/64Mi -/1Gi"), "-/768Mi -/2560Mi");
  inputs.limit_ranges = {MakeLimitRange({.min = "-/800Mi"}), MakeLimitRange({.ratio = "-/2"})};
  EXPECT_EQ(Planned("-/1Gi -/4Gi"), "-/800Mi -/1600Mi");
}

TEST_F(AdmissionTest, GoesAsFarAsALimitRangeForPodsAllows) {
  inputs.limit_ranges = {MakeLimitRange({.max = "600m/-", .per_pod = true})};
  EXPECT_EQ(Planned("200m/- 500m/-"), "296m/511772986 600m/-");
  inputs.limit_ranges = {MakeLimitRange({.min = "500m/-", .per_pod = true})};
  EXPECT_EQ(Planned("1/-"), "500m/511772986");
}

TEST_F(AdmissionTest, MovesSizedContainersIntoALimitRangeThatTheTemplateBreaks) {
  inputs.limit_ranges = {MakeLimitRange({.min = "150m/-", .per_pod = true})};
  policy = Advising("10m/-");
  AddAdvice(policy, "proxy", "20m/-");
  v1::Pod pod = RunningPod("1m/- 2m/-");
  AddContainer(pod, "proxy", "1m/- 2m/-");
  AddContainer(pod, "log", "1m/- 2m/-");
  pod = Admitted(pod);
  EXPECT_EQ(Show(pod.containers(0).resources()), "50m/- 50m/-");
  EXPECT_EQ(Show(pod.containers(1).resources()), "100m/- 100m/-");
  EXPECT_EQ(Show(pod.containers(2).resources()), "1m/- 2m/-");
  // It stays in the range.
  inputs.trigger = Trigger::kRunning;
  EXPECT_EQ(Planned(pod), "LimitRange");

  inputs.trigger = Trigger::kAdmission;
  policy = Advising("296m/-");
  inputs.limit_ranges = {MakeLimitRange({.max = "400m/-", .per_pod = true})};
  EXPECT_EQ(Planned("200m/- 500m/-"), "296m/- 400m/-");
}

TEST_F(AdmissionTest, LeavesAPodAloneThatOnlyALowerLimitThanAskedForWouldMakeValid) {
  policy.set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  inputs.limit_ranges = {MakeLimitRange({.max = "400m/-", .per_pod = true})};
  const planner::Decision decision = Plan(RunningPod("200m/- 500m/-"));
  EXPECT_FALSE(decision.resizes);
  EXPECT_THAT(
      decision.Explain(),
      testing::StartsWith(
          "the new size would break the cpu max of 400m per pod in LimitRange house-rules"));
}

TEST_F(AdmissionTest, WritesUpstreamsAnnotations) {
  const v1::Pod pod = Admitted(RunningPod("200m/384Mi 500m/512Mi"));
  EXPECT_EQ(pod.admission_summary(),
            "Pod resources updated by web: container 0: cpu request, memory request, cpu limit, "
            "memory limit");
  policy.clear_status();
  EXPECT_THAT(Admitted(RunningPod("1/1Gi")).observed_containers(), testing::ElementsAre("app"));
}

TEST_F(AdmissionTest, SizesAContainerThatIsInjectedBetweenTwoCalls) {
  AddAdvice(policy, "proxy", "20m/-");
  v1::Pod pod = Admitted(RunningPod("1/1Gi"));
  AddContainer(pod, "proxy", "500m/-");
  pod = Admitted(pod);
  EXPECT_EQ(Show(pod.containers(1).resources()), "20m/-");
  EXPECT_THAT(pod.observed_containers(), testing::ElementsAre("app", "proxy"));
}

TEST_F(AdmissionTest, SizesASidecarButNoOtherInitContainer) {
  v1::Pod pod;
  AddContainer(pod, "mesh", "500m/-", v1::CONTAINER_ROLE_SIDECAR);
  AddContainer(pod, "migrate", "500m/-", v1::CONTAINER_ROLE_INIT);
  AddAdvice(policy, "mesh", "20m/-");
  AddAdvice(policy, "migrate", "20m/-");
  EXPECT_EQ(Planned(pod), "20m/-");
  EXPECT_EQ(Show(Plan(pod).pod.value().containers(1).resources()), "500m/-");
}

TEST_F(PlannerTest, TheModeSaysWhenAPodIsSized) {
  policy = Advising("296m/-");
  const struct {
    v1::UpdateMode mode;
    const char* created;
    const char* running;
  } cases[] = {{v1::UPDATE_MODE_OFF, "UpdateMode", "UpdateMode"},
               {v1::UPDATE_MODE_INITIAL, "296m/-", "UpdateMode"},
               {v1::UPDATE_MODE_RECREATE, "296m/-", "Evicted"},
               {v1::UPDATE_MODE_IN_PLACE_OR_RECREATE, "296m/-", "296m/-"},
               {v1::UPDATE_MODE_IN_PLACE, "296m/-", "296m/-"}};
  for (const auto& [mode, created, running] : cases) {
    policy.set_mode(mode);
    inputs.trigger = Trigger::kAdmission;
    EXPECT_EQ(Planned("1/-"), created) << mode;
    inputs.trigger = Trigger::kRunning;
    EXPECT_EQ(Planned("1/-"), running) << mode;
  }
}

TEST_F(PlannerTest, MissingDataMeansHold) {
  EXPECT_EQ(PlanPod(RunningPod("1/1Gi"), inputs, kNow).reason, Reason::kNoPolicy);
  policy.clear_status();
  EXPECT_EQ(Planned("1/1Gi"), "NoAdvice");
}

TEST_F(PlannerTest, InsideTheBoundsOnlyAnOldPodThatIsFarOffIsDue) {
  policy = Advising("296m/511772986", "295m/510750973", "592m/1023545972");
  EXPECT_EQ(Planned("290m/490Mi"), "296m/511772986");
  EXPECT_EQ(Planned("400m/490Mi"), "NearAdvice");

  const auto aged = [](absl::string_view sizes, absl::Duration age) {
    v1::Pod pod = RunningPod(sizes);
    pod.set_started_unix_seconds(absl::ToUnixSeconds(kNow - age));
    return pod;
  };
  EXPECT_EQ(Planned(aged("400m/490Mi", absl::Hours(12) - absl::Seconds(1))), "NearAdvice");
  EXPECT_EQ(Planned(aged("400m/490Mi", absl::Hours(12))), "296m/511772986");
  EXPECT_EQ(Planned(aged("300m/490Mi", absl::Hours(12))), "NearAdvice");
}

TEST_F(PlannerTest, OnAFullNodeAPodGivesUpWhatItHoldsAboveItsAdvice) {
  policy = Advising("296m/490Mi", "295m/490Mi", "592m/1Gi");
  LeaveOnNode("8/32Gi");
  EXPECT_EQ(Planned("400m/490Mi"), "NearAdvice");
  LeaveOnNode("400m/32Gi");
  EXPECT_EQ(Planned("400m/490Mi"), "296m/490Mi");
}

TEST_F(PlannerTest, AQuickOomKillMakesAnyDifferenceDue) {
  policy = Advising("-/300Mi", "-/100Mi", "-/1Gi");
  v1::Pod pod = RunningPod("-/290Mi");
  pod.mutable_containers(0)->mutable_oom_kill()->set_killed_unix_seconds(599);
  EXPECT_EQ(Planned(pod), "-/300Mi");
  pod.mutable_containers(0)->mutable_oom_kill()->set_killed_unix_seconds(600);
  EXPECT_EQ(Planned(pod), "NearAdvice");
}

TEST_F(PlannerTest, LowersAMemoryLimitOnlyToWellAboveFreshUse) {
  policy = Advising("-/256Mi");
  EXPECT_EQ(Planned("-/1Gi -/2Gi"), "-/256Mi -/2Gi");
  inputs.memory_in_use_bytes["app"] = Q("800Mi").Units();
  EXPECT_EQ(Planned("-/1Gi -/2Gi"), "-/256Mi -/920Mi");
  inputs.memory_in_use_bytes["app"] = Q("100Mi").Units();
  EXPECT_EQ(Planned("-/1Gi -/2Gi"), "-/256Mi -/512Mi");
}

TEST_F(PlannerTest, ALimitThatHadToStayFollowsOnceThereIsFreshUse) {
  policy = Advising("-/256Mi");
  const v1::Pod pod = Plan(RunningPod("-/1Gi -/2Gi")).pod.value();
  inputs.memory_in_use_bytes["app"] = Q("100Mi").Units();
  EXPECT_EQ(Planned(pod), "-/256Mi -/512Mi");
}

TEST_F(PlannerTest, KeepsTheQosClass) {
  policy = Advising("500m/2Gi");
  EXPECT_EQ(Planned("-/-"), "QosClass");
  EXPECT_EQ(Planned("900m/1Gi 900m/1Gi"), "500m/2Gi 500m/2Gi");
  // Whole CPUs stay whole.
  EXPECT_EQ(Planned("4/1Gi 4/1Gi"), "1/2Gi 1/2Gi");
  ForAll().set_leaves_limits(true);
  EXPECT_EQ(Planned("1/1Gi 1/1Gi"), "QosClass");
  EXPECT_EQ(Planned("100m/512Mi 500m/1Gi"), "499m/1Gi 500m/1Gi");
}

TEST_F(PlannerTest, WantsNothingFinerThanTheApiServerStores) {
  policy = Advising("123456789n/-");
  EXPECT_EQ(Planned("1/-"), "124m/-");
  EXPECT_EQ(Planned("124m/-"), "NearAdvice");
}

TEST_F(PlannerTest, ARestartNeedsATurnAndTheRestGoesAheadWithoutOne) {
  policy = Advising("500m/2Gi");
  v1::Pod pod = RunningPod("1/1Gi");
  EXPECT_FALSE(Plan(pod).Disrupts());
  pod.mutable_containers(0)->add_restarts_on_resize("memory");
  EXPECT_TRUE(Plan(pod).Disrupts());
  inputs.may_restart = false;
  EXPECT_EQ(Planned(pod), "500m/1Gi");
  pod.mutable_containers(0)->add_restarts_on_resize("cpu");
  EXPECT_EQ(Planned(pod), "WouldRestart");
}

TEST_F(PlannerTest, AMemoryLimitStaysAboveTheFloorFromHistory) {
  policy = Advising("-/256Mi");
  auto history = std::make_shared<v1::UsageSummary>();
  history->add_containers()->set_name("app");
  *history->mutable_containers(0)->mutable_memory_limit_floor() = ToProto(Q("900Mi"));
  inputs.history = history;
  inputs.memory_in_use_bytes["app"] = Q("100Mi").Units();
  EXPECT_EQ(Planned("-/1Gi -/2Gi"), "-/256Mi -/900Mi");
  EXPECT_EQ(AdmittedSize("1/1Gi 1/1Gi"), "1/900Mi 1/900Mi");
}

TEST_F(PlannerTest, AdviceOfLowConfidenceOnlyGrowsAPod) {
  policy = Advising("500m/2Gi");
  v1::Condition& condition = *policy.mutable_status()->add_conditions();
  condition.set_type("LowConfidence");
  condition.set_status("True");
  EXPECT_EQ(Planned("1/1Gi"), "1/2Gi");
  EXPECT_EQ(Planned("1/4Gi"), "LowConfidence");
  EXPECT_EQ(AdmittedSize("1/4Gi"), "1/4Gi");
  // Not MemoryInUse, which would be a warning about a limit that was never going to be lowered.
  EXPECT_EQ(Planned("1/4Gi -/8Gi"), "LowConfidence");
}

TEST_F(PlannerTest, LeavesAResourceToTheControllerThatOwnsIt) {
  inputs.other_owners = {{.resource = Resource::kCpu, .name = "HorizontalPodAutoscaler web"}};
  EXPECT_EQ(Planned("1/1Gi"), "1/511772986");
  EXPECT_EQ(Plan(RunningPod("1/511772986")).Explain(),
            "app: cpu is left to HorizontalPodAutoscaler web");
}

TEST_F(PlannerTest, APodThatIsOlderThanALimitRangesDefaultsIsNotResizedIntoThem) {
  auto range = std::make_shared<v1::LimitRange>();
  *range->add_per_container()->mutable_defaults() = Sizes("-/- -/2Gi");
  inputs.limit_ranges = {range};
  EXPECT_EQ(Planned("1/1Gi"), "CannotResize");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  EXPECT_THAT(Plan(RunningPod("1/1Gi")).Explain(),
              testing::HasSubstr("(limit 1023545972) in a new pod"));
}

TEST_F(PlannerTest, KnowsWhatTheClusterCanResize) {
  policy = Advising("-/256Mi");
  inputs.memory_in_use_bytes["app"] = Q("100Mi").Units();
  inputs.cluster_lowers_memory_limits = false;
  EXPECT_EQ(Planned("-/1Gi -/2Gi"), "-/256Mi -/2Gi");
  EXPECT_EQ(Planned("1/1Gi 1/1Gi"), "CannotResize");
  inputs.cluster_resizes = false;
  EXPECT_EQ(Planned("-/1Gi"), "CannotResize");
  EXPECT_EQ(AdmittedSize("-/1Gi -/2Gi"), "-/256Mi -/512Mi");
}

TEST_F(PlannerTest, APodWithItsOwnSchedulerUnderAnElasticQuotaIsSizedOnlyAtCreation) {
  inputs.only_at_creation = true;
  EXPECT_EQ(Planned("1/1Gi"), "OwnScheduler");
  EXPECT_EQ(AdmittedSize("1/1Gi"), "296m/511772986");
}

TEST_F(PlannerTest, APauseHoldsEverythingButAWakeUp) {
  inputs.paused = "namespace shop";
  EXPECT_EQ(Plan(RunningPod("1/1Gi")).Explain(), "namespace shop is paused");
  EXPECT_TRUE(Admitted(RunningPod("1/1Gi")).observed_containers().empty());
  v1::Pod pod = RunningPod("1/1Gi");
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  EXPECT_FALSE(Plan(pod).pod);
  pod = RunningPod("1m/1Ki");
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_AWAKE);
  *pod.mutable_containers(0)->mutable_awake_requests() = Amounts("1/1Gi");
  EXPECT_EQ(Planned(pod), "1/1Gi");
}

TEST_F(PlannerTest, OnlyGrowsWhileItsViewIsStale) {
  policy = Advising("500m/2Gi");
  inputs.stale = true;
  EXPECT_EQ(Planned("1/1Gi"), "1/2Gi");
  EXPECT_EQ(Planned("1/4Gi"), "StaleView");
}

TEST_F(PlannerTest, LeavesAloneWhatCannotOrNeedNotBeResized) {
  const auto planned_after = [&](void (*change)(v1::Pod&)) {
    v1::Pod pod = RunningPod("1/1Gi");
    change(pod);
    return Planned(pod);
  };
  EXPECT_EQ(planned_after([](v1::Pod& pod) { pod.set_phase(v1::POD_PHASE_PENDING); }),
            "NotRunning");
  EXPECT_EQ(planned_after([](v1::Pod& pod) { pod.mutable_meta()->set_deleting(true); }),
            "NotRunning");
  EXPECT_EQ(planned_after([](v1::Pod& pod) { pod.set_fixed_size(true); }), "CannotResize");
  EXPECT_EQ(planned_after([](v1::Pod& pod) { *pod.mutable_pod_resources() = Sizes("1/1Gi"); }),
            "CannotResize");
  EXPECT_EQ(planned_after([](v1::Pod& pod) {
              Set(*pod.mutable_containers(0)->mutable_resources()->mutable_limits(), "memory",
                  Quantity::Largest());
            }),
            "CannotResize");
  EXPECT_EQ(planned_after([](v1::Pod& pod) {
              while (pod.containers_size() <= 500) pod.add_containers();
            }),
            "CannotResize");
  EXPECT_EQ(planned_after([](v1::Pod& pod) { pod.mutable_meta()->set_problem("too large"); }),
            "CannotResize");
  EXPECT_EQ(planned_after([](v1::Pod& pod) { pod.set_original_error("oops"); }), "BadAnnotation");
}

}  // namespace
}  // namespace snug::test
