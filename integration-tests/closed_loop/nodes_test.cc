#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "integration-tests/closed_loop/closed_loop.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::Not;

constexpr const char* kAuto = "InPlaceOrRecreate";

using NodesTest = ClosedLoopTest;

TEST_F(NodesTest, OnAFullNodeTheLimitRisesAlone) {
  demand[""] = Uses("10m/600Mi");
  AddNode("node-0", "16/1Gi");
  Occupy("node-0", "1/768Mi");
  Deploy({.sizes = "100m/256Mi -/512Mi"});
  Run(absl::Minutes(30));
  EXPECT_EQ(SizeInForce("web-0"), "100m/256Mi -/1Gi");
  EXPECT_EQ(kills, 1);
  EXPECT_EQ(deferrals, 0);
  EXPECT_EQ(StarvedPods(), 1);
  EXPECT_THAT(events, Contains("web-0: NodeFull"));

  Occupy("node-0", "1/1Mi");
  Run(absl::Seconds(2), absl::Seconds(2));
  EXPECT_GE(Request("web-0", "memory"), Q("600Mi"));
  EXPECT_EQ(StarvedPods(), 0);
}

TEST_F(NodesTest, OnAFullNodeAThrottledLimitRisesAlone) {
  demand[""] = Uses("900m/100Mi");
  AddNode("node-0", "4/64Gi");
  Occupy("node-0", "3900m/1Gi");
  Deploy({.sizes = "100m/256Mi 250m/-"});
  Run(absl::Minutes(10));
  EXPECT_EQ(Request("web-0", "cpu"), Q("100m"));
  EXPECT_GT(Limit("web-0", "cpu"), Q("900m"));
  EXPECT_EQ(deferrals, 0);
}

TEST_F(NodesTest, PodsFreeWhatShrinksAndTakeWhatFits) {
  demand[""] = Uses("2800m/900Mi");
  AddNode("node-0", "4500m/64Gi");
  Deploy({.replicas = 3, .sizes = "1/8Gi"});
  RunADay();
  Quantity cpu;
  for (const char* pod : {"web-0", "web-1", "web-2"}) {
    EXPECT_LT(Request(pod, "memory"), Q("1Gi")) << pod;
    cpu += Request(pod, "cpu");
  }
  EXPECT_EQ(cpu, Q("4500m"));
  EXPECT_EQ(deferrals, 0);
  EXPECT_EQ(StarvedPods(), 3);
}

TEST_F(NodesTest, AResizeThatWasLeftDeferredIsWithdrawn) {
  demand[""] = Uses("2800m/900Mi");
  Occupy("node-0", "13500m/1Gi");
  Deploy({.sizes = "1/8Gi"}, {.mode = "Off"});
  SetSize("web-0", "3/1Gi");
  Run(absl::Minutes(5));
  // It is not Snug's to withdraw while the VPA is off.
  EXPECT_NE(Pod("web-0").resize_deferred_unix_seconds(), 0);
  api.Edit(apis::kVerticalPodAutoscaler, "web",
           R"({"spec": {"updatePolicy": {"updateMode": "InPlace"}}})");
  Run(absl::Seconds(20), absl::Seconds(1));
  EXPECT_EQ(Pod("web-0").resize_deferred_unix_seconds(), 0);
  EXPECT_EQ(Request("web-0", "cpu"), Q("2500m"));
  EXPECT_LT(Request("web-0", "memory"), Q("2Gi"));
}

TEST_F(NodesTest, TheKubeletHasTheLastWord) {
  AddNode("node-0", "2/64Gi");
  v1::Node larger;
  larger.mutable_meta()->set_name("node-0");
  *larger.mutable_allocatable() = Amounts("16/64Gi");
  listing.Put(apis::kNode.Id(), larger);
  Occupy("node-0", "1/1Gi");
  demand[""] = Uses("1500m/900Mi");
  Deploy({.sizes = "1/8Gi"});
  Run(absl::Minutes(2), absl::Seconds(10));
  EXPECT_EQ(deferrals, 1);
  EXPECT_EQ(Pod("web-0").resize_deferred_unix_seconds(), 0);
}

TEST_F(NodesTest, ADaemonSetsPodIsNeitherEvictedNorAdmittedPastItsNode) {
  demand = {{"web-0", Uses("10m/3Gi")}, {"web-1", Uses("10m/200Mi")}};
  AddNode("node-0", "16/64Gi");
  AddNode("node-1", "16/64Gi");
  Occupy("node-1", "1/62Gi");
  Deploy({.kind = "DaemonSet", .replicas = 2, .sizes = "100m/256Mi"}, {.mode = kAuto});
  Run(absl::Minutes(30));
  EXPECT_EQ(evictions, 0);
  EXPECT_GE(Request("web-0", "memory"), Q("3Gi"));
  Delete("web-1");
  EXPECT_EQ(Pod("web-1").node_name(), "node-1");
  EXPECT_EQ(deferrals, 0);
}

TEST_F(NodesTest, AStarvedPodMovesOnlyAfterAWaitAndToANodeWithRoom) {
  demand[""] = Uses("3/100Mi");
  AddNode("node-0", "2/64Gi");
  Deploy({.replicas = 2, .sizes = "1/256Mi"}, {.mode = kAuto});
  Run(absl::Minutes(30));
  EXPECT_EQ(evictions, 0);
  AddNode("node-1", "16/64Gi");
  Occupy("node-1", "15/1Gi");
  Run(absl::Minutes(30));
  EXPECT_EQ(evictions, 0);
  EXPECT_THAT(events, Contains("web-0: NodeSize"));
  Occupy("node-1", "1/1Gi");
  Run(absl::Minutes(30));
  EXPECT_EQ(evictions, 2);
  EXPECT_GE(Request("web-0", "cpu"), Q("3"));
  EXPECT_EQ(Pod("web-1").node_name(), "node-1");
}

TEST_F(NodesTest, APodOnAFullNodeWaitsForItsNeighboursBeforeItIsEvicted) {
  demand[""] = Uses("3/100Mi");
  AddNode("node-0", "16/64Gi");
  AddNode("node-1", "16/64Gi");
  Occupy("node-0", "14/1Gi");
  Deploy({.replicas = 2, .sizes = "1/256Mi"}, {.mode = kAuto});
  Run(absl::Minutes(4));
  EXPECT_EQ(evictions, 0);
  Run(absl::Minutes(10));
  EXPECT_EQ(evictions, 2);
}

TEST_F(NodesTest, APodThatMayNotFitElsewhereIsNotEvictedForRoom) {
  demand[""] = Uses("3/100Mi");
  AddNode("node-0", "16/64Gi");
  AddNode("node-1", "16/64Gi");
  Occupy("node-0", "14/1Gi");
  Deploy(
      {.replicas = 2,
       .sizes = "1/256Mi",
       .pod =
           R"({"spec": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "a"}}]}})"},
      {.mode = kAuto});
  Run(absl::Minutes(30));
  EXPECT_EQ(evictions, 0);
}

TEST_F(NodesTest, AKilledGuaranteedPodOnAFullNodeTakesItsRaiseElsewhere) {
  demand = {{"", Uses("10m/100Mi")}, {"web-0", Uses("10m/600Mi")}};
  AddNode("node-0", "16/64Gi");
  AddNode("node-1", "16/64Gi");
  Occupy("node-0", "1/63Gi");
  Deploy({.replicas = 2, .sizes = "100m/512Mi 100m/512Mi"}, {.mode = kAuto});
  Run(absl::Minutes(10));
  EXPECT_THAT(events, Contains("web-0: NodeFull"));
  EXPECT_EQ(evictions, 1);
  EXPECT_EQ(SizeInForce("web-0"), "100m/1Gi 100m/1Gi");
}

TEST_F(NodesTest, GrowthLeavesNoNewPodPendingThatWouldHaveRun) {
  demand[""] = Uses("3/100Mi");
  Occupy("node-0", "14/1Gi");
  Deploy({.sizes = "1/256Mi"}, {.mode = "Initial"});
  Run(absl::Minutes(5));
  Delete("web-0");
  EXPECT_EQ(SizeInForce("web-0"), "2/256Mi");
}

TEST_F(NodesTest, APolicysRefusalLeadsToNoEviction) {
  const absl::Status refusal = absl::FailedPreconditionError(
      "pods \"web-0\" is forbidden: ValidatingAdmissionPolicy 'a' with binding 'a' denied request");
  api.Answer("/resize", refusal);
  demand[""] = Uses("3/100Mi");
  Deploy({.replicas = 2, .sizes = "1/256Mi"}, {.mode = kAuto});
  Run(absl::Minutes(10));
  EXPECT_THAT(events, Contains("web-0: ResizeRefused"));
  // Nor is a pod evicted that breaks a policy as it is.
  api.Answer("ask pods/", refusal);
  api.Edit(apis::kVerticalPodAutoscaler, "web",
           R"({"spec": {"updatePolicy": {"updateMode": "Recreate"}}})");
  Run(absl::Minutes(10));
  EXPECT_EQ(evictions, 0);
}

TEST_F(NodesTest, AQuotaThatWouldRefuseTheReplacementLeadsToNoEviction) {
  v1::ResourceQuota quota;
  quota.mutable_meta()->set_namespace_("shop");
  quota.mutable_meta()->set_name("count");
  Set(*quota.mutable_hard()->mutable_requests(), "pods", Q("2"));
  Set(*quota.mutable_used()->mutable_requests(), "pods", Q("3"));
  listing.Put(apis::kResourceQuota.Id(), quota);
  demand[""] = Uses("3/100Mi");
  Deploy({.replicas = 3, .sizes = "1/256Mi"}, {.mode = "Recreate"});
  Run(absl::Minutes(10));
  EXPECT_EQ(evictions, 0);
  EXPECT_THAT(events, Contains("web-0: CannotEvict"));
}

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest asks for it.
class MarkedPodTest : public ClosedLoopTest, public testing::WithParamInterface<const char*> {};

TEST_P(MarkedPodTest, IsNotEvicted) {
  demand[""] = Uses("3/100Mi");
  Deploy({.replicas = 2,
          .sizes = "1/256Mi",
          .pod = absl::Substitute(R"({"metadata": {"annotations": {$0}}})", GetParam())},
         {.mode = "Recreate"});
  Run(absl::Minutes(10));
  EXPECT_EQ(evictions, 0);
  EXPECT_THAT(events, Contains("web-0: CannotEvict"));
}

TEST_P(MarkedPodTest, IsNotRestartedByAResize) {
  demand[""] = Uses("3/100Mi");
  Deploy({.replicas = 2,
          .sizes = "1/256Mi",
          .pod = absl::Substitute(R"({"metadata": {"annotations": {$0}}, "app": {
            "resizePolicy": [{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]}})",
                                  GetParam())});
  Run(absl::Minutes(10));
  EXPECT_THAT(events, Contains("web-0: WouldRestart"));
  EXPECT_THAT(events, Not(Contains("web-0: Advised")));
}

INSTANTIATE_TEST_SUITE_P(
    Marks, MarkedPodTest,
    testing::Values(R"("karpenter.sh/do-not-disrupt": "true")",
                    R"("cluster-autoscaler.kubernetes.io/safe-to-evict": "false")"));

}  // namespace
}  // namespace snug::test
