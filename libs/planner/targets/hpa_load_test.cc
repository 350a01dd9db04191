#include "libs/planner/targets/hpa_load.h"

#include <random>

#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/resources/conditions.h"
#include "libs/resources/pod_totals.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

// The template asks for one CPU, and the HPA keeps four pods or more at 50% of it.
class HpaLoadTest : public PlannerFixture {
 protected:
  HpaLoadTest() {
    AdviseCpu("100m");
    inputs.other_owners = {Hpa(50)};
    Load("app", 400);
  }

  static planner::OtherOwner Hpa(int64_t percent, const std::string& container = "") {
    return {container, Resource::kCpu, "HorizontalPodAutoscaler web", true, percent, 4};
  }
  void AdviseCpu(const std::string& cpu) {
    Advise(cpu + "/1Gi");
    policy.mutable_status()->add_conditions()->set_reason(kOwnAdviceReason);
  }
  void Load(const std::string& container, int64_t millicores, int64_t pods = 4) {
    if (!inputs.cpu_load) inputs.cpu_load.emplace();
    inputs.cpu_load.value()[container] = {millicores, millicores / pods};
  }
  static v1::Pod Shrunk(const std::string& cpu, const std::string& limits = "") {
    v1::Pod pod = RunningPod(cpu + "/1Gi" + limits);
    *pod.mutable_containers(0)->mutable_original() = Sizes("1/1Gi" + limits);
    return pod;
  }
  std::string CpuOfAll(const v1::Pod& pod) {
    std::string text;
    const v1::Pod planned = Plan(pod).pod.value_or(pod);
    for (const v1::Container& each : planned.containers())
      text += Find(each.resources().requests(), "cpu").value_or(Quantity()).ToString() + " ";
    return text;
  }
};

TEST_F(HpaLoadTest, TheRequestFollowsTheLoadUpToTheTemplates) {
  EXPECT_EQ(Planned("1/1Gi 2/-"), "250m/1Gi 2/-");
  EXPECT_EQ(Planned(Shrunk("250m")), "NearAdvice");
  Load("app", 460);
  EXPECT_EQ(Planned(Shrunk("250m")), "NearAdvice");
  Load("app", 800);
  EXPECT_EQ(Planned(Shrunk("250m")), "460m/1Gi");
  Load("app", 4000, 8);
  EXPECT_EQ(Planned(Shrunk("460m")), "1/1Gi");
  AdviseCpu("3");
  EXPECT_EQ(Planned("1/1Gi"), "NearAdvice");
}

TEST_F(HpaLoadTest, InAWindowTheRequestKeepsThePeakWithinTheTarget) {
  inputs.limit_settings.shrink_window = Must(TimeWindows::Parse("00:00-06:00 UTC"));
  const auto history = std::make_shared<v1::UsageSummary>();
  history->add_containers()->set_name("app");
  inputs.history = history;
  *history->mutable_containers(0)->mutable_peak() = Amounts("300m/1Gi");
  EXPECT_EQ(Planned("1/1Gi"), "600m/1Gi");
  EXPECT_EQ(Planned(Shrunk("600m")), "SizedForPeak");
  *history->mutable_containers(0)->mutable_peak() = Amounts("900m/1Gi");
  EXPECT_EQ(Planned("1/1Gi"), "SizedForPeak");
  // Outside the window, it still follows a load that rises.
  now += absl::Hours(12);
  Load("app", 800);
  EXPECT_EQ(Planned(Shrunk("250m")), "460m/1Gi");
}

TEST_F(HpaLoadTest, PodsThatAnotherMetricAddsCountAsIfTheyWereGone) {
  Load("app", 1200, 12);
  EXPECT_EQ(Planned("1/1Gi"), "690m/1Gi");
}

TEST_F(HpaLoadTest, OnePodAboveALargeMinimumIsOutsideTheHpasTolerance) {
  inputs.other_owners[0].min_replicas = 100;
  Load("app", 10'100, 101);
  EXPECT_EQ(Planned(Shrunk("215m")), "259m/1Gi");
}

TEST_F(HpaLoadTest, TheRequestIsNoLessThanTheAdvice) {
  AdviseCpu("300m");
  EXPECT_EQ(Planned("1/1Gi"), "300m/1Gi");
}

TEST_F(HpaLoadTest, ACanaryGetsTheSizeThatAllPodsCouldHave) {
  const planner::Decision first = Plan(RunningPod("1/1Gi"));
  ASSERT_EQ(first.canary.size(), 1);
  EXPECT_EQ(Show(first.canary[0].to()), "250m/-");
}

TEST_F(HpaLoadTest, GrowthIsUrgentAndPassesEveryHoldOnAdvice) {
  Load("app", 800);
  record.mutable_canary()->set_pod_uid("other");
  record.mutable_canary()->set_started_unix_seconds(Seconds());
  policy.add_change_requirements()->add_resources("memory");
  Set(*ForAll().mutable_max_allowed(), "cpu", Q("300m"));
  inputs.stale = true;
  EXPECT_EQ(Planned(Shrunk("250m")), "460m/1Gi");
  EXPECT_TRUE(Plan(Shrunk("250m")).urgent);
}

TEST_F(HpaLoadTest, WithoutAMeasuredLoadNothingShrinks) {
  inputs.cpu_load.reset();
  EXPECT_THAT(Plan(RunningPod("1/1Gi")).Explain(), HasSubstr("is not measured"));
  EXPECT_EQ(Planned(Shrunk("250m")), "NearAdvice");
  EXPECT_EQ(Planned(Shrunk("3")), "1/1Gi");
}

TEST_F(HpaLoadTest, ANewPodKeepsTheTemplatesRequest) {
  EXPECT_EQ(AdmittedSize("1/2Gi"), "1/1Gi");
  EXPECT_EQ(Show(Admitted(Shrunk("250m")).containers(0).resources()), "1/1Gi");
}

TEST_F(HpaLoadTest, OneThatHadToWaitForANodeKeepsItForGood) {
  v1::Pod pod = RunningPod("1/1Gi");
  pod.mutable_meta()->set_created_unix_seconds(pod.started_unix_seconds() - 20);
  EXPECT_EQ(Planned(pod), "250m/1Gi");
  pod.mutable_meta()->set_created_unix_seconds(pod.started_unix_seconds() - 21);
  now += absl::Hours(48);
  EXPECT_EQ(Planned(pod), "NearAdvice");
}

TEST_F(HpaLoadTest, ALowerTargetOrMinimumRaisesTheRequestAtOnce) {
  inputs.other_owners = {Hpa(25)};
  EXPECT_EQ(Planned(Shrunk("250m")), "460m/1Gi");
  inputs.other_owners[0].min_replicas = 1;
  EXPECT_EQ(Planned(Shrunk("250m")), "1/1Gi");
  inputs.other_owners.clear();
  EXPECT_EQ(Planned(Shrunk("250m")), "100m/1Gi");
}

TEST_F(HpaLoadTest, TheLimitStaysEvenWhereItKeepsItsRatio) {
  policy.set_limit_rule(v1::LIMIT_RULE_PROPORTIONAL);
  EXPECT_EQ(Planned("1/1Gi 2/-"), "250m/1Gi 2/-");
}

TEST_F(HpaLoadTest, OthersMakeUpForASidecarThatUsesMoreThanItAsks) {
  v1::Pod pod = RunningPod("1/1Gi");
  AddContainer(pod, "proxy", "100m/-", v1::CONTAINER_ROLE_SIDECAR);
  Load("proxy", 400);
  EXPECT_EQ(CpuOfAll(pod), "380m 100m ");
  Load("proxy", 1600);
  EXPECT_EQ(CpuOfAll(pod), "1 100m ");
}

TEST_F(HpaLoadTest, AContainersOwnMetricLeavesTheOthersToTheirAdvice) {
  v1::Pod pod = RunningPod("1/1Gi");
  AddContainer(pod, "proxy", "100m/-");
  AddAdvice(policy, "proxy", "300m/-");
  Load("proxy", 1000);
  inputs.other_owners = {Hpa(50, "app")};
  EXPECT_EQ(CpuOfAll(pod), "250m 300m ");
  // Of two metrics, the one that needs more decides.
  inputs.other_owners.push_back(Hpa(100));
  EXPECT_EQ(CpuOfAll(pod), "450m 100m ");
}

TEST_F(HpaLoadTest, TheRequestKeepsAQuarterOfTheTemplates) {
  Load("app", 4);
  EXPECT_EQ(Planned("1/1Gi"), "250m/1Gi");
}

TEST_F(HpaLoadTest, TheRequestGoesBackWhenTheLoadIsNoLongerFollowed) {
  v1::Pod pod = Shrunk("250m");
  pod.set_resized_in_place(true);
  for (const auto mode : {v1::UPDATE_MODE_OFF, v1::UPDATE_MODE_INITIAL, v1::UPDATE_MODE_RECREATE}) {
    policy.set_mode(mode);
    EXPECT_EQ(Planned(pod), "1/1Gi") << mode;
  }
  planner::PlanInputs no_policy = Inputs();
  no_policy.policy = nullptr;
  EXPECT_EQ(PlanPod(pod, no_policy, now).reason, Reason::kUndone);
  EXPECT_FALSE(PlanPod(Shrunk("250m"), no_policy, now).resizes);
  no_policy.paused = "the cluster";
  EXPECT_FALSE(PlanPod(pod, no_policy, now).resizes);
  no_policy.restore = v1::RESTORE_SLEEPERS;
  EXPECT_EQ(PlanPod(pod, no_policy, now).reason, Reason::kReverted);
  EXPECT_EQ(PlanPod(Shrunk("250m"), no_policy, now).reason, Reason::kReverted);
}

TEST_F(HpaLoadTest, ARollbackHoldsTheRequest) {
  v1::Rollback& rollback = *record.add_rollbacks();
  rollback.set_name("app");
  rollback.set_rolled_back_unix_seconds(Seconds() - 3600);
  *rollback.mutable_least() = Sizes("700m/-");
  EXPECT_EQ(Planned(Shrunk("250m")), "700m/1Gi");
}

TEST_F(HpaLoadTest, WhatCouldNotGrowBackInPlaceIsHeldAndSaysWhy) {
  const auto why = [&](const v1::Pod& pod) { return Plan(pod).Explain(); };
  v1::Pod restarts = RunningPod("1/1Gi");
  restarts.mutable_containers(0)->add_restarts_on_resize("cpu");
  EXPECT_THAT(why(restarts), HasSubstr("left to HorizontalPodAutoscaler web, as a resize would"));
  EXPECT_THAT(why(RunningPod("1/1Gi 1/1Gi")), HasSubstr("as the pod is Guaranteed"));
  EXPECT_THAT(why(RunningPod("-/1Gi")), HasSubstr("as the template has no request"));
  inputs.other_owners[0].never_scales_in = true;
  EXPECT_THAT(why(RunningPod("1/1Gi")), HasSubstr("as it would keep any pod that it adds"));
  inputs.other_owners = {Hpa(50)};
  inputs.limit_settings.holds_under_hpa = true;
  EXPECT_THAT(why(RunningPod("1/1Gi")), HasSubstr("as snug.dev/hpa is hold"));
  EXPECT_EQ(Planned(Shrunk("250m")), "1/1Gi");
}

TEST_F(HpaLoadTest, OtherAdviceAnUnreadableTargetAndAnotherScalerHoldTheRequest) {
  inputs.other_owners = {Hpa(0)};
  EXPECT_EQ(Planned("1/1Gi"), "OwnedElsewhere");
  inputs.other_owners = {Hpa(50), {.resource = Resource::kCpu, .name = "SimpleAutoScaler web"}};
  EXPECT_EQ(Planned("1/1Gi"), "OwnedElsewhere");
  inputs.other_owners = {Hpa(50)};
  Advise("100m/1Gi");
  EXPECT_EQ(Planned("1/1Gi"), "OwnedElsewhere");
}

TEST_F(HpaLoadTest, APodIsNotEvictedForTheRequestThatItGaveUp) {
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  inputs.may_restart = false;
  v1::Pod pod = Shrunk("250m");
  pod.mutable_containers(0)->add_restarts_on_resize("memory");
  Set(*pod.mutable_containers(0)->mutable_resources()->mutable_requests(), "memory", Q("1030Mi"));
  EXPECT_FALSE(Plan(pod).evicts);
}

TEST_F(HpaLoadTest, OfSeveralTargetsTheLowestCounts) {
  auto hpa = std::make_shared<v1::HorizontalScaler>();
  for (const int64_t percent : {80, 60, 70}) {
    v1::Utilization& metric = *hpa->add_utilizations();
    metric.set_resource("cpu");
    metric.set_percent(percent);
  }
  const auto owners = planner::OwnedByHpas({hpa}, RunningPod("1/1Gi"));
  ASSERT_EQ(owners.size(), 1);
  EXPECT_EQ(std::pair(owners[0].percent, owners[0].min_replicas), std::pair(60L, 1L));
}

// The HPA wants ceil(load / (target * request)) pods.
TEST_F(HpaLoadTest, TheHpaNeverWantsMorePodsThanWithoutSnug) {
  std::mt19937 dice(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed)
  const auto up_to = [&](uint64_t most) { return 1 + static_cast<int64_t>(dice() % most); };
  for (int round = 0; round < 2000; ++round) {
    const int64_t percent = up_to(150);
    inputs.other_owners = {Hpa(percent)};
    AdviseCpu(std::to_string(up_to(500)) + "m");
    if (round % 2 == 0) AddAdvice(policy, "proxy", std::to_string(up_to(200)) + "m/-");
    v1::Pod pod = Shrunk(std::to_string(up_to(1000)) + "m");
    AddContainer(pod, "proxy", "200m/-");
    const std::array loads{4 * up_to(700), 4 * up_to(200)};
    const int64_t pods = 3 + up_to(6);
    Load("app", loads[0], pods);
    Load("proxy", loads[1], pods);
    const int64_t request = TotalRequests(Plan(pod).pod.value_or(pod)).at("cpu").Millis();
    ASSERT_LE(request, 1200) << round;
    if (request == 1200) continue;
    ASSERT_LE(100 * (loads[0] + loads[1]), percent * request * 4) << round;
  }
}

}  // namespace
}  // namespace snug::test
