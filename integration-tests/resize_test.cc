#include <csignal>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class ResizeTest : public ClusterTest {
 protected:
  ResizeTest() : ClusterTest({.time_scale = 3600}) {}

  std::string Status() const {
    return Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/web")["status"].Dump();
  }
};

TEST_F(ResizeTest, LearnsFromUsageAndResizesInPlace) {
  Apply(Deployment{.replicas = 2, .sizes = "2/4Gi 4/8Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/4Gi 4/8Gi", "2/4Gi 4/8Gi"));
  const auto uid = [](Json pod) { return pod["metadata"]["uid"].String(); };
  const std::vector<std::string> pods = OfPods(uid);

  Apply(Vpa().Manifest());
  ASSERT_EVENTUALLY(Target(), "296m/511772986");
  ASSERT_EVENTUALLY(SizesInForce(), testing::Each("296m/511772986 592m/1023545972"));
  EXPECT_EQ(OfPods(uid), pods);
  ASSERT_EVENTUALLY(EventReasons(), Contains("Advised"));
}

TEST_F(ResizeTest, ActsOnAnotherRecommendersAdviceAndLeavesItsStatus) {
  Apply(Deployment().Manifest() + Vpa{.recommender = "other"}.Manifest());
  Advise("3/3Gi");
  const std::string status = Status();
  // Once this one has advice, the recommender has been over the namespace.
  Apply(Deployment{.name = "witness"}.Manifest() +
        Vpa{.name = "witness", .mode = "Off"}.Manifest());
  ASSERT_EVENTUALLY(Target("witness"), "296m/511772986");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("3/3Gi", "1/1Gi"));
  EXPECT_EQ(Status(), status);
}

TEST_F(ResizeTest, KeepsAGuaranteedPodGuaranteed) {
  Deploy({.sizes = "900m/1Gi 900m/1Gi"});
  Advise("500m/100Mi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("500m/460Mi 500m/460Mi"));
}

TEST_F(ResizeTest, ResizesASidecar) {
  Apply(Deployment{
            .pod_spec =
                R"({"initContainers": [{"name": "mesh", "image": "none", "restartPolicy": "Always",
                                  "resources": {"requests": {"cpu": "500m"}}}]})"}
            .Manifest() +
        Vpa{.recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
  Advise("20m/-", "mesh");
  ASSERT_EVENTUALLY(
      OfPods([](Json pod) {
        return ShowSizes(pod["status"]["initContainerStatuses"].Items().at(0)["resources"]);
      }),
      ElementsAre("20m/-"));
}

TEST_F(ResizeTest, OomKillsAloneRaiseAContainerUntilItRuns) {
  Apply(Deployment{.sizes = "100m/300Mi -/300Mi", .usage = "100m/600Mi"}.Manifest() +
        Vpa().Manifest());
  ASSERT_EVENTUALLY(Get("/apis/metrics.k8s.io/v1beta1", "pods")["items"].Dump(),
                    HasSubstr("600Mi"));
  EXPECT_GE(cluster.Metric("watcher-0", "snug_oom_kills_total"), 1);
}

TEST_F(ResizeTest, SaysWhenTheApiServerRefusesAndTriesAgain) {
  Apply(
      R"({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "no-resize"},
      "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["pods/resize"]}]},
               "validations": [{"expression": "false", "reason": "Forbidden"}]}}
      {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "no-resize"},
       "spec": {"policyName": "no-resize", "validationActions": ["Deny"]}})");
  Apply(Deployment().Manifest() + Vpa{.recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));

  const kube::Call resize{
      .method = "PATCH",
      .path = "/api/v1/namespaces/" + ns + "/pods/" + FirstPod() + "/resize?dryRun=All",
      .body = "{}",
      .content_type = kube::kMergePatch};
  ASSERT_EVENTUALLY(cluster.client().Send(resize).ok(), false);
  Advise("3/1Gi");
  ASSERT_EVENTUALLY(EventReasons(), Contains("ResizeRefused"));
  Kubectl({"delete", "validatingadmissionpolicybinding", "no-resize"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("3/1Gi"));
}

TEST_F(ResizeTest, SaysWhenAVpaHasNoTarget) {
  Apply(Vpa().Manifest());
  ASSERT_EVENTUALLY(Status(), HasSubstr("Cannot read targetRef: there is no Deployment web"));
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(Status(), testing::Not(HasSubstr("ConfigUnsupported")));
}

TEST_F(ResizeTest, SkipsAMalformedVpaAndServesTheOthers) {
  // The webhook would deny it.
  cluster.Signal("mutator-0", SIGTERM);
  Apply(Vpa{.name = "bad", .container_policy = R"({"minAllowed": {"cpu": "1e30"}})"}.Manifest());
  cluster.Start("mutator-0");
  Apply(Deployment().Manifest() + Vpa().Manifest());
  ASSERT_EVENTUALLY(Target(), "296m/511772986");
  EXPECT_EQ(cluster.Metric("watcher-0", R"(snug_malformed_total{source="api"})"), 1);
  EXPECT_THAT(cluster.Log("watcher-0"), HasSubstr("containerPolicies[0]: minAllowed.cpu"));
  ASSERT_EVENTUALLY(EventReasons(), Contains("Malformed"));
}

}  // namespace
}  // namespace snug::test
