#include <csignal>

#include <absl/strings/str_replace.h>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kGroup = "/apis/autoscaling.katalyst.kubewharf.io/v1alpha1";

class KatalystTest : public ClusterTest {
 protected:
  KatalystTest() : ClusterTest({.time_scale = 3600}) {}

  JsonDocument Kvpa() const { return Get(kGroup, "katalystverticalpodautoscalers/web"); }
  JsonDocument Rec() const { return Get(kGroup, "verticalpodautoscalerrecommendations/web"); }
  std::string WorkloadAnnotations() const {
    return Get("/apis/apps/v1", "deployments/web")["metadata"]["annotations"].Dump();
  }
  void OptIn() const {
    Kubectl({"annotate", "deployment/web", "vpa.katalyst.kubewharf.io/enable=true"});
  }
  void Recommend(const std::string& sizes) const {
    Apply(Recommendation(Kvpa()["metadata"]["uid"].String(), sizes));
  }

  void Start(const Deployment& deployment, const KatalystVpa& vpa) const {
    Apply(deployment.Manifest() + vpa.Manifest());
    OptIn();
    ASSERT_EVENTUALLY(SizesInForce(),
                      testing::AllOf(testing::SizeIs(deployment.replicas), Each(deployment.sizes)));
  }
};

TEST_F(KatalystTest, ARecommendationIsClampedEchoedAndAppliedToRunningAndNewPods) {
  Start({.replicas = 2}, {});
  Recommend("50m/3Gi 4/-");
  ASSERT_EVENTUALLY(SizesInForce(), Each("200m/2Gi 2/-"));
  EXPECT_EQ(AdmittedSize(), "200m/2Gi 2/-");
  EXPECT_THAT(OfPods([](Json pod) {
                return pod["metadata"]["annotations"]["pod.kubernetes.io/resizeResources"].String();
              }),
              Each(R"({"app":{"limits":{"cpu":"2"},"requests":{"cpu":"200m","memory":"2Gi"}}})"));
  ASSERT_EVENTUALLY(Rec()["status"].Dump(),
                    HasSubstr(R"("requests":{"resources":{"cpu":"200m","memory":"2Gi"}})"));
  EXPECT_EQ(ConditionOf(Rec(), "RecommendationUpdatedToVPA"), "True");
  ASSERT_EVENTUALLY(Kvpa()["status"].Dump(),
                    HasSubstr(R"("current":{"cpu":"200m","memory":"2Gi"})"));
  ASSERT_EVENTUALLY(ConditionOf(Kvpa(), "RecommendationApplied"), "True");
  EXPECT_EQ(Kvpa()["metadata"]["annotations"]["vpa.katalyst.kubewharf.io/recName"].String(), "web");
  EXPECT_THAT(WorkloadAnnotations(), HasSubstr(R"("vpa.katalyst.kubewharf.io/name":"web")"));
  EXPECT_GT(cluster.Metric("recommender-0", "snug_katalyst_sync_seconds_count"), 0);

  Kubectl({"delete", "vparec", "web"});
  ASSERT_EVENTUALLY(Kvpa().root().Dump(),
                    Not(testing::AnyOf(HasSubstr("uncappedTarget"), HasSubstr("recName"))));
  ASSERT_EVENTUALLY(AdmittedSize(), "1/1Gi");
  Kubectl({"delete", "kvpa", "web"});
  ASSERT_EVENTUALLY(WorkloadAnnotations(), Not(HasSubstr("kubewharf.io/name")));
}

TEST_F(KatalystTest, AWorkloadThatHasNotOptedInIsLeftAlone) {
  Apply(Deployment().Manifest() + KatalystVpa().Manifest());
  Recommend("500m/-");
  ASSERT_EVENTUALLY(ConditionOf(Rec(), "RecommendationUpdatedToVPA"), "True");
  EXPECT_THAT(ConditionOf(Kvpa(), "RecommendationUpdated"),
              HasSubstr("vpa.katalyst.kubewharf.io/enable"));
  EXPECT_EQ(AdmittedSize(), "1/1Gi");
  OptIn();
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("500m/1Gi"));
}

TEST_F(KatalystTest, RecreateEvictsWithinTheDisruptionBudget) {
  Start({.replicas = 3}, {.strategy = "Recreate"});
  Kubectl({"create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=3"});
  Recommend("500m/-");
  ASSERT_EVENTUALLY(EventReasons(), Contains("CannotEvict"));
  EXPECT_THAT(Sizes(), Each("1/1Gi"));
  Kubectl({"delete", "poddisruptionbudget", "web"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("500m/1Gi", "500m/1Gi", "500m/1Gi"));
  ASSERT_EVENTUALLY(EventReasons(), Contains("Evicted").Times(3));
}

TEST_F(KatalystTest, RecreateStopsAfterOnePodIfTheWebhookIsDown) {
  Start({.replicas = 3}, {.strategy = "Recreate"});
  cluster.Signal("mutator-0", SIGKILL);
  Recommend("500m/-");
  EXPECT_TRUE(Eventually([&] { return EventReasons(); }, Contains("CannotEvict").Times(3)));
  EXPECT_THAT(EventReasons(), Contains("Evicted").Times(1));
  cluster.Start("mutator-0");
}

TEST_F(KatalystTest, SnugWritesTheRecommendationItselfWhenAsked) {
  Start({}, {.recommender = "snug"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("296m/511772986"));
  EXPECT_EQ(Rec()["metadata"]["ownerReferences"].Items().at(0)["uid"].String(),
            Kvpa()["metadata"]["uid"].String());
}

TEST_F(KatalystTest, RetentionTiesTheVpaToItsWorkload) {
  Start({}, {});
  for (const auto& [policy, owners] : {std::pair("retain", 1U), std::pair("delete", 0U)}) {
    Kubectl({"annotate", "kvpa/web", "--overwrite",
             std::string("vpa.katalyst.kubewharf.io/retentionPolicy=") + policy});
    ASSERT_TRUE(
        Eventually([&] { return Kvpa()["metadata"]["ownerReferences"].Items().size(); }, owners));
  }
}

TEST_F(KatalystTest, DeniesAnInvalidVpaButNotATwinInAnotherNamespace) {
  const auto denial = [&](const std::string& manifest, const std::string& in) {
    return ErrorOf(cluster.sandbox().kubectl().Run(
        {"create", "-n", in, "--dry-run=server", "-f", "-"}, manifest));
  };
  EXPECT_THAT(denial(absl::StrReplaceAll(KatalystVpa().Manifest(), {{"200m", "9"}}), ns),
              HasSubstr("minAllowed > maxAllowed"));
  Apply(KatalystVpa().Manifest());
  ASSERT_EVENTUALLY(denial(KatalystVpa{.name = "twin"}.Manifest(), ns),
                    HasSubstr("different vpa have same target reference"));
  EXPECT_EQ(denial(KatalystVpa{.name = "twin"}.Manifest(), "default"), "");
}

TEST_F(KatalystTest, MarksAnOrphanAndReportsARecommendationThatItCannotRead) {
  Start({}, {});
  Recommend("500m/-");
  ASSERT_EVENTUALLY(AdmittedSize(), "500m/1Gi");
  Apply(absl::StrReplaceAll(Recommendation(Kvpa()["metadata"]["uid"].String(), "7/-"),
                            {{"\"7\"", "\"1e30\""}}));
  ASSERT_EVENTUALLY(EventReasons(), Contains("Malformed"));
  EXPECT_EQ(AdmittedSize(), "500m/1Gi");

  Recommend("500m/-");
  Kubectl(
      {"patch", "vparec", "web", "--type=merge", "-p", R"({"metadata":{"ownerReferences":null}})"});
  ASSERT_EVENTUALLY(ConditionOf(Rec(), "NoVPAMatched"),
                    HasSubstr("True: metadata.ownerReferences"));
}

// As upstream's does, this CRD stores a second version that lacks the sizes.
TEST(KatalystCrdTest, SaysSoAndDoesNotLoopIfTheCrdLosesFields) {
  const os::TemporaryFolder crds = Must(os::TemporaryFolder::Create("snug-test"));
  const std::string own = Must(os::ReadFile(Build().Share(
      "kustomize/crds/katalystverticalpodautoscalers.autoscaling.katalyst.kubewharf.io.yaml")));
  Must(os::WriteFile(crds.path() / "lossy.yaml",
                     absl::StrReplaceAll(own, {{"storage: true", "storage: false"}}) + R"(
    - name: v1alpha2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {targetRef: &any {type: object, x-kubernetes-preserve-unknown-fields: true}}}
            status: {type: object, properties: {conditions: {type: array, items: *any}}}
)"));
  const TestCluster cluster({.crds = crds.path()});
  const auto vpa = [&](const std::string& name) {
    return cluster.Get(std::string(kGroup) + "/namespaces/default/katalystverticalpodautoscalers/" +
                       name);
  };
  cluster.Kubectl({"apply", "-f", "-"}, KatalystVpa().Manifest());
  cluster.Kubectl({"apply", "-f", "-"},
                  Recommendation(vpa("web")["metadata"]["uid"].String(), "1/-"));
  ASSERT_EVENTUALLY(ConditionOf(vpa("web"), "ConfigUnsupported"), HasSubstr("stores v1alpha2"));
  const std::string version = vpa("web")["metadata"]["resourceVersion"].String();
  cluster.Kubectl({"apply", "-f", "-"},
                  KatalystVpa{.name = "witness", .target = "other"}.Manifest());
  ASSERT_EVENTUALLY(ConditionOf(vpa("witness"), "ConfigUnsupported"), HasSubstr("stores v1alpha2"));
  EXPECT_EQ(vpa("web")["metadata"]["resourceVersion"].String(), version);
}

}  // namespace
}  // namespace snug::test
