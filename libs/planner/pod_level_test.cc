#include "libs/planner/pod_level.h"

#include <random>

#include "libs/apis/pod_patch.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/targets/revert.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/resources/conditions.h"
#include "libs/resources/pod_totals.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class PodLevelTest : public PlannerFixture {
 protected:
  PodLevelTest() {
    Advise("200m/300Mi");
    AddAdvice(policy, "proxy", "50m/100Mi");
    inputs.cluster_resizes_pod_level = true;
  }

  static v1::Pod PodOf(absl::string_view whole, absl::string_view app = "-/-") {
    v1::Pod pod = RunningPod(app);
    AddContainer(pod, "proxy", "-/-");
    *pod.mutable_pod_resources() = Sizes(whole);
    return pod;
  }
  // The pod's size, and then that of its first container.
  static std::string Both(const v1::Pod& pod) {
    return Show(pod.pod_resources()) + ", " + Show(pod.containers(0).resources());
  }
  std::string PlannedWhole(const v1::Pod& pod) {
    const planner::Decision decision = Plan(pod);
    return decision.resizes ? Both(decision.pod.value()) : std::string(NameOf(decision.reason));
  }
};

TEST_F(PodLevelTest, TheRequestIsTheSumOfTheAdviceAndTheLimitStays) {
  EXPECT_EQ(PlannedWhole(PodOf("2/2Gi 4/4Gi")), "250m/400Mi 4/4Gi, -/-");
  EXPECT_EQ(PlannedWhole(PodOf("100m/100Mi 4/350Mi")), "250m/350Mi 4/350Mi, -/-");
  EXPECT_EQ(PlannedWhole(PodOf("-/2Gi", "1/-")), "-/400Mi, 1/-");
  EXPECT_EQ(Plan(PodOf("2/2Gi")).canary.at(0).name(), "(pod)");
}

TEST_F(PodLevelTest, WhereItCannotBeResizedOnlyANewPodIsSized) {
  inputs.cluster_resizes_pod_level = false;
  EXPECT_THAT(Plan(PodOf("2/2Gi")).Explain(), HasSubstr("resizes no pod-level resources"));
  EXPECT_EQ(PlannedWhole(PodOf("2/2Gi")), "CannotResize");
  EXPECT_EQ(Both(Admitted(PodOf("2/2Gi"))), "250m/400Mi, -/-");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  EXPECT_TRUE(Plan(PodOf("2/2Gi")).evicts);
  EXPECT_FALSE(Plan(Admitted(PodOf("2/2Gi"))).evicts);
}

TEST_F(PodLevelTest, AContainersOwnRequestGivesWayAndComesBack) {
  const v1::Pod small = Admitted(PodOf("1/1Gi 4/4Gi", "1/200Mi"));
  EXPECT_EQ(Both(small), "250m/400Mi 4/4Gi, 200m/200Mi");
  Advise("1500m/300Mi");
  AddAdvice(policy, "proxy", "50m/100Mi");
  EXPECT_EQ(PlannedWhole(small), "1550m/400Mi 4/4Gi, 1/200Mi");
}

TEST_F(PodLevelTest, ItCoversAnInitContainerAndARequestThatAnHpaCountsOn) {
  v1::Pod pod = PodOf("2/2Gi", "500m/-");
  AddContainer(pod, "setup", "-/1Gi", v1::CONTAINER_ROLE_INIT);
  pod.mutable_containers()->SwapElements(1, 2);
  inputs.other_owners = {{"app", Resource::kCpu, "HorizontalPodAutoscaler web", true, 50}};
  EXPECT_EQ(PlannedWhole(pod), "550m/1Gi, 500m/-");
}

TEST_F(PodLevelTest, AnHpaOnThePodReadsThePodLevelRequest) {
  inputs.other_owners = {{"", Resource::kCpu, "HorizontalPodAutoscaler web", true, 50}};
  EXPECT_EQ(Both(Admitted(PodOf("2/2Gi"))), "2/400Mi, -/-");
  policy.mutable_status()->add_conditions()->set_reason(kOwnAdviceReason);
  inputs.cpu_load = {{"app", {300, 300}}, {"proxy", {100, 100}}};
  EXPECT_EQ(PlannedWhole(PodOf("2/2Gi")), "920m/400Mi, -/-");
}

TEST_F(PodLevelTest, AContainerWithoutAdviceHoldsThePod) {
  Advise("200m/300Mi");
  EXPECT_EQ(PlannedWhole(PodOf("2/2Gi")), "NoAdvice");
}

TEST_F(PodLevelTest, AGuaranteedPodShrinksOnlyIfAsked) {
  const v1::Pod pod = PodOf("2/2Gi 2/2Gi");
  EXPECT_EQ(PlannedWhole(pod), "OwnLimit");
  EXPECT_EQ(Both(Admitted(pod)), "2/2Gi 2/2Gi, -/-");
  inputs.limit_settings.burstable = true;
  EXPECT_EQ(Both(Admitted(pod)), "250m/400Mi 2/2Gi, -/-");
  EXPECT_FALSE(Plan(pod).resizes);
}

TEST_F(PodLevelTest, GrowthStopsAtWhatTheNodeHasLeft) {
  v1::Pod pod = PodOf("100m/400Mi");
  pod.set_node_name("node");
  LeaveOnNode("150m/64Gi");
  EXPECT_EQ(PlannedWhole(pod), "150m/400Mi, -/-");
}

TEST_F(PodLevelTest, ARevertRestoresThePodAndItsContainers) {
  const v1::Pod small = Admitted(PodOf("1/1Gi", "1/-"));
  EXPECT_FALSE(planner::IsRestored(small, v1::RESTORE_ORIGINAL));
  inputs.paused = "the pod";
  inputs.restore = v1::RESTORE_ORIGINAL;
  EXPECT_EQ(PlannedWhole(small), "1/1Gi, 1/-");
}

TEST_F(PodLevelTest, ThePatchesNameThePodLevel) {
  const v1::Pod pod = PodOf("2/400Mi");
  const v1::Pod planned = Plan(pod).pod.value();
  EXPECT_THAT(apis::ResizePatch(pod, planned),
              HasSubstr(R"("spec":{"resources":{"requests":{"cpu":"250m"}}})"));
  EXPECT_THAT(apis::AnnotationsPatch(pod, planned).value(),
              HasSubstr(R"x({\"(pod)\":{\"requests\":{\"cpu\":\"2\")x"));
}

TEST_F(PodLevelTest, AShrinkIsChargedUntilItIsInForce) {
  v1::Pod pod = PodOf("250m/400Mi");
  *pod.mutable_pod_allocated() = Amounts("2/100Mi");
  EXPECT_EQ(Show(ChargedRequests(pod)), "2/400Mi");
}

// The API server's rules for pod-level resources, over a series of changes of advice.
TEST_F(PodLevelTest, EveryPlanIsValid) {
  std::mt19937 dice(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed)
  const auto cpu = [&](int least, int most) {
    return std::to_string(least + static_cast<int>(dice() % static_cast<unsigned>(most - least))) +
           "m/-";
  };
  int resizes = 0;
  for (int round = 0; round < 300; ++round) {
    v1::Pod pod = PodOf(cpu(1000, 1500) + " " + cpu(1500, 2000), cpu(1, 500) + " 500m/-");
    *pod.mutable_containers(1)->mutable_resources() = Sizes(round % 2 == 0 ? cpu(1, 500) : "-/-");
    pod.set_node_name("node");
    for (int change = 0; change < 6; ++change) {
      Advise(cpu(1, 1 + (100 << change)));
      AddAdvice(policy, "proxy", cpu(1, 900));
      LeaveOnNode(cpu(100, 3000));
      inputs.stale = dice() % 4 == 0;
      const planner::Decision decision = Plan(pod);
      resizes += decision.resizes ? 1 : 0;
      pod = decision.pod.value_or(pod);
      const Size whole = SizeOf(pod.pod_resources(), Resource::kCpu);
      v1::Pod containers = pod;
      containers.clear_pod_resources();
      ASSERT_LE(TotalRequests(containers).at("cpu"), whole.request) << round;
      ASSERT_LE(whole.request, whole.limit) << round;
      ASSERT_LE(SizeOf(pod.containers(0).resources(), Resource::kCpu).request, Q("500m")) << round;
    }
  }
  EXPECT_GT(resizes, 900);
}

TEST_F(PodLevelTest, AContainerThatIsInjectedBetweenTwoCallsStillFits) {
  v1::Pod pod = Admitted(PodOf("1/1Gi", "500m/-"));
  ASSERT_EQ(Both(pod), "250m/400Mi, 200m/-");
  AddContainer(pod, "vault", "250m/-");
  EXPECT_EQ(Both(Admitted(pod)), "1/1Gi, 500m/-");
  AddAdvice(policy, "vault", "50m/100Mi");
  EXPECT_EQ(Both(Admitted(pod)), "300m/500Mi, 200m/-");
}

TEST_F(PodLevelTest, ATemplatesMissingRequestIsFilledInAsByTheApiServer) {
  EXPECT_EQ(Both(planner::AsCreated(PodOf("-/- -/4Gi", "500m/-"), {})), "500m/4Gi -/4Gi, 500m/-");
}

}  // namespace
}  // namespace snug::test
