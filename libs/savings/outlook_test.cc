#include "libs/savings/outlook.h"

#include <absl/strings/str_format.h>

#include "libs/planner/starvation.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/savings/in_force.h"

namespace snug::test {
namespace {

class OutlookTest : public PlannerFixture {
 protected:
  OutlookTest() {
    Advise("250m/1Gi");
    inputs.ignore_waits = true;
  }

  // In cores.
  std::string Outlook(const v1::Pod& pod) {
    const planner::Decision decision = Plan(pod);
    const savings::Outlook outlook = savings::OutlookOf(pod, inputs, decision, now);
    std::string text = absl::StrFormat("-%g +%g", outlook.freed.cores, outlook.growth.cores);
    for (const savings::Held& held : outlook.held)
      absl::StrAppendFormat(&text, " %s %g", held.reason, held.amount);
    return text;
  }

  std::string Starved(const v1::Pod& pod) {
    const planner::Decision decision = Plan(pod);
    const auto why = WhyStarved(pod, decision, inputs);
    return why ? std::string(NameOf(why->reason)) : "no";
  }
};

TEST_F(OutlookTest, PromisesWhatThePlannerDoesInPlaceOrByEviction) {
  EXPECT_EQ(Outlook(RunningPod("1/1Gi")), "-0.75 +0");
  EXPECT_EQ(Outlook(RunningPod("100m/1Gi")), "-0 +0.15");
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  EXPECT_EQ(Outlook(RunningPod("1/1Gi")), "-0.75 +0");
}

TEST_F(OutlookTest, TheRestIsListedByWhatHoldsIt) {
  policy.set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  EXPECT_EQ(Outlook(RunningPod("1/1Gi 1/1Gi")), "-0 +0 OwnLimit 0.75");
  inputs.limit_ranges = {MakeLimitRange({.min = "500m/-"})};
  EXPECT_EQ(Outlook(RunningPod("1/1Gi")), "-0.5 +0 LimitRange 0.25");
  inputs.paused = "the cluster";
  EXPECT_EQ(Outlook(RunningPod("1/1Gi")), "-0 +0 Paused 0.75");
}

TEST_F(OutlookTest, UnderRecreateTheRestIsListedByWhatHoldsANewPod) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  policy.set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  EXPECT_EQ(Outlook(RunningPod("1/1Gi 1/1Gi")), "-0 +0 OwnLimit 0.75");
  inputs.limit_ranges = {MakeLimitRange({.min = "500m/-"})};
  EXPECT_EQ(Outlook(RunningPod("1/1Gi")), "-0.5 +0 LimitRange 0.25");
  EXPECT_EQ(Outlook(RunningPod("500m/1Gi")), "-0 +0 LimitRange 0.25");
}

TEST_F(OutlookTest, APodWhoseResizeIsDeferredHasItsOldSizeAndIsStarved) {
  Advise("250m/3978Mi");
  v1::Pod pod = RunningPod("250m/3978Mi");
  v1::Container& app = *pod.mutable_containers(0);
  *app.mutable_in_force() = *app.mutable_original() = Sizes("250m/1490Mi");
  pod.set_resize_deferred_unix_seconds(Seconds() - 60);
  apis::SizeSums sums;
  savings::AddPod(savings::InForce(pod), sums);
  EXPECT_EQ(sums.requests.bytes, 1490 << 20);
  EXPECT_EQ(Starved(pod), "NodeFull");
}

TEST_F(OutlookTest, APodIsStarvedByWhatKeepsItBelowItsNeed) {
  EXPECT_EQ(Starved(RunningPod("100m/1Gi")), "no");
  inputs.headroom = [](const planner::Growth&) {
    return planner::Ceilings{
        {.resource = Resource::kCpu, .most = Q("100m"), .reason = Reason::kResourceQuota}};
  };
  EXPECT_EQ(Starved(RunningPod("100m/1Gi")), "ResourceQuota");
  const auto history = std::make_shared<v1::UsageSummary>();
  history->add_containers()->set_name("app");
  *history->mutable_containers(0)->mutable_peak() = Amounts("90m/1Gi");
  inputs.history = history;
  EXPECT_EQ(Starved(RunningPod("100m/1Gi")), "no");
}

TEST_F(OutlookTest, NothingIsSavedBelowAnInitContainersRequest) {
  v1::Pod pod = RunningPod("1/1Gi");
  AddContainer(pod, "setup", "750m/1Gi", v1::CONTAINER_ROLE_INIT);
  pod.mutable_containers()->SwapElements(0, 1);
  EXPECT_EQ(Outlook(pod), "-0.25 +0 InitContainer 0.5");
  EXPECT_EQ(Show(savings::SavedBy(savings::InForce(Plan(pod).pod.value()))), "250m/0");
}

TEST_F(OutlookTest, WholeCpusAreNamedAsWhatHoldsTheRest) {
  EXPECT_EQ(Outlook(RunningPod("2/1Gi 2/1Gi")), "-1 +0 WholeCPUs 0.75");
}

TEST_F(OutlookTest, APodLevelRequestFeedsContainersThatHaveNone) {
  v1::Pod pod = RunningPod("-/-");
  *pod.mutable_pod_resources() = Sizes("1/2Gi");
  EXPECT_EQ(Starved(pod), "no");
  *pod.mutable_pod_resources() = Sizes("100m/2Gi");
  EXPECT_EQ(Starved(pod), "CannotResize");
}

TEST_F(OutlookTest, AReplacementGetsItsTemplatesSizeUnlessSnugWouldSizeIt) {
  v1::Pod pod = RunningPod("250m/1Gi");
  *pod.mutable_containers(0)->mutable_original() = Sizes("4/1Gi");
  const auto cores = [&] { return savings::RequestsOfReplacement(pod, Inputs(), now).cores; };
  EXPECT_EQ(cores(), 0.25);
  inputs.paused = "namespace shop";
  EXPECT_EQ(cores(), 4);
  inputs.paused.clear();
  policy.set_mode(v1::UPDATE_MODE_OFF);
  EXPECT_EQ(cores(), 4);
  EXPECT_EQ(savings::RequestsOfReplacement(pod, {}, now).cores, 4);
}

}  // namespace
}  // namespace snug::test
