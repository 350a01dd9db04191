#include <csignal>

#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;

class SleepAndQuotaTest : public ClusterTest {
 protected:
  std::string Annotation(const std::string& key) const {
    return OfPods([&](Json pod) { return pod["metadata"]["annotations"][key].String(); }).at(0);
  }

  // It starts on a node at once, whatever the scheduler would make of its size.
  void DeployWith(const std::string& requests, const std::string& limits) const {
    nlohmann::json deployment = nlohmann::json::parse(Deployment().Manifest());
    nlohmann::json& spec = deployment["spec"]["template"]["spec"];
    spec["nodeName"] =
        cluster.Get("/api/v1/nodes")["items"].Items().at(0)["metadata"]["name"].String();
    spec["containers"][0]["resources"] = {{"requests", nlohmann::json::parse(requests)},
                                          {"limits", nlohmann::json::parse(limits)}};
    Apply(deployment.dump() + Vpa{.recommender = "other"}.Manifest() + RoomyQuota());
  }

  std::vector<std::string> Stored(const std::string& side) const {
    return OfPods([&](Json pod) {
      return pod["spec"]["containers"].Items().at(0)["resources"][side].Dump();
    });
  }

  std::string AllUsed() const {
    return Get("/apis/scheduling.x-k8s.io/v1alpha1", "elasticquotas/team")["status"]["used"].Dump();
  }
};

TEST_F(SleepAndQuotaTest, SleepShrinksWakeRestoresAndTheQuotaFollowsBoth) {
  Apply(Quota());
  ASSERT_EVENTUALLY(QuotaUsed(), "0/0");
  Apply(Deployment{.replicas = 2, .sizes = "250m/192Mi 1/512Mi"}.Manifest());
  ASSERT_EVENTUALLY(QuotaUsed(), "500m/384Mi");

  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), Each("1m/1Ki 1/512Mi"));
  ASSERT_EVENTUALLY(QuotaUsed(), "2m/2Ki");
  EXPECT_EQ(Annotation("zeropod.ctrox.dev/cpu-requests"), R"({"app":"250m"})");
  EXPECT_EQ(Annotation("zeropod.ctrox.dev/memory-requests"), R"({"app":"192Mi"})");

  Report("RUNNING");
  ASSERT_EVENTUALLY(SizesInForce(), Each("250m/192Mi 1/512Mi"));
  ASSERT_EVENTUALLY(QuotaUsed(), "500m/384Mi");
  ASSERT_EVENTUALLY(EventReasons(), testing::IsSupersetOf({"FellAsleep", "WokeUp", "Synced"}));

  Kubectl({"delete", "deployment/web"});
  ASSERT_EVENTUALLY(QuotaUsed(), "0/0");
}

TEST_F(SleepAndQuotaTest, AContainerThatWakesWhileTheScalerIsDownIsRestored) {
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1m/1Ki"));
  cluster.Signal("scaler-0", SIGKILL);
  Report("RUNNING");
  cluster.Start("scaler-0");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
}

TEST_F(SleepAndQuotaTest, ASleeperWakesAtTheAdviceThatCameMeanwhile) {
  Apply(Deployment().Manifest() + Vpa{.recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1m/1Ki"));
  Advise("2/3Gi");
  ASSERT_EVENTUALLY(Annotation("zeropod.ctrox.dev/cpu-requests"), R"({"app":"2"})");
  EXPECT_THAT(Sizes(), ElementsAre("1m/1Ki"));
  Report("RUNNING");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/3Gi"));
}

TEST_F(SleepAndQuotaTest, TheFloorRisesToALimitRange) {
  Apply(
      LimitRange(
          R"({"type": "Container", "min": {"cpu": "50m"}, "maxLimitRequestRatio": {"memory": "4"}})") +
      Deployment{.sizes = "1/1Gi -/2Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi -/2Gi"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("50m/512Mi -/2Gi"));
  Kubectl({"delete", "limitrange", "rules"});
  Report("RUNNING");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi -/2Gi"));
  ASSERT_EVENTUALLY(Annotation("snug.dev/sleep-floor"), "");
}

TEST_F(SleepAndQuotaTest, SaysWhyASleeperKeepsItsSize) {
  Apply(Deployment{.sizes = "1/1Gi 1/1Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi 1/1Gi"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(EventReasons(), Contains("QosClass"));
  Kubectl({"annotate", "pods", "--all", "--overwrite", "zeropod.ctrox.dev/cpu-requests=oops"});
  ASSERT_EVENTUALLY(EventReasons(), ElementsAre(testing::_, testing::_));
  EXPECT_THAT(EventReasons(), Contains("BadAnnotation"));
  EXPECT_THAT(Sizes(), ElementsAre("1/1Gi 1/1Gi"));
}

TEST_F(SleepAndQuotaTest, TheQuotaChargesNothingForAnInfeasibleResize) {
  Apply(Quota() + Deployment().Manifest());
  ASSERT_EVENTUALLY(QuotaUsed(), "1/1Gi");
  ResizeByHand("40/1Gi");
  ASSERT_EVENTUALLY(OfPods([](Json pod) { return pod["status"]["conditions"].Dump(); }),
                    ElementsAre(testing::HasSubstr("Infeasible")));
  Apply(Deployment{.name = "witness", .sizes = "1m/-"}.Manifest());
  ASSERT_EVENTUALLY(QuotaUsed(), "1001m/1Gi");
}

TEST_F(SleepAndQuotaTest, APodWithHugeQuantitiesCountsAndIsResizedAroundThem) {
  const std::string limits = R"({"ephemeral-storage":"1e30","example.com/gpu":"10E"})";
  DeployWith(R"({"cpu":"1","memory":"1Gi"})", limits);
  ASSERT_EVENTUALLY(AllUsed(), R"({"cpu":"1","ephemeral-storage":"9223372036854775807",)"
                               R"("example.com/gpu":"9223372036854775807","memory":"1Gi"})");
  Advise("2/2Gi");
  ASSERT_EVENTUALLY(QuotaUsed(), "2/2Gi");
  EXPECT_THAT(Stored("limits"), ElementsAre(limits));
}

TEST_F(SleepAndQuotaTest, APodWithAHugeMemoryLimitCountsAndIsLeftAlone) {
  const std::string requests = R"({"cpu":"1","memory":"1Gi"})";
  const std::string limits = R"({"memory":"1e30"})";
  DeployWith(requests, limits);
  ASSERT_EVENTUALLY(QuotaUsed(), "1/1Gi");
  Advise("2/2Gi");
  ASSERT_EVENTUALLY(EventReasons(), Contains("CannotResize"));

  const auto held_at_admission =
      cluster.RiseOf("mutator", R"(snug_admissions_total{reason="CannotResize"})");
  Kubectl({"scale", "deployment/web", "--replicas=2"});
  ASSERT_EVENTUALLY(QuotaUsed(), "2/2Gi");
  EXPECT_GE(held_at_admission(), 1);
  EXPECT_THAT(Stored("requests"), ElementsAre(requests, requests));
  EXPECT_THAT(Stored("limits"), ElementsAre(limits, limits));
}

TEST_F(SleepAndQuotaTest, AQuotaMadeAfterItsPodsCountsThemAndShowsWhatIsBorrowed) {
  Apply(Deployment{.replicas = 3, .sizes = "1/1Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi", "1/1Gi"));
  Apply(Quota());
  const auto gauge = [&](const std::string& figure) {
    return cluster.Series("quota-0", "snug_quota_" + figure + "{namespace=\"" + ns +
                                         R"(",quota="team",resource="cpu"})");
  };
  ASSERT_EVENTUALLY(gauge("borrowed"), ElementsAre(1));
  EXPECT_THAT(gauge("min"), ElementsAre(2));
  EXPECT_THAT(gauge("max"), ElementsAre(64));
  EXPECT_THAT(gauge("used"), ElementsAre(3));
  Kubectl({"delete", "-f", "-"}, Quota());
  ASSERT_EVENTUALLY(gauge("max"), testing::IsEmpty());
}

TEST_F(SleepAndQuotaTest, UpdatesEveryQuotaOfANamespaceAndWarnsOfWhatIsOdd) {
  const auto named = [](const std::string& name, const std::string& from, const std::string& to) {
    return absl::StrReplaceAll(Quota(), {{"team", name}, {from, to}});
  };
  Apply(named("bad", "64", "-64") + named("partial", "memory", "example.com/gpu") + Quota() +
        Deployment().Manifest());
  ASSERT_EVENTUALLY(QuotaUsed(), "1/1Gi");
  ASSERT_EVENTUALLY(
      Get("/apis/scheduling.x-k8s.io/v1alpha1", "elasticquotas/partial")["status"].Dump(),
      R"({"used":{"cpu":"1","example.com/gpu":"0","memory":"1Gi"}})");
  ASSERT_EVENTUALLY(EventReasons(),
                    testing::IsSupersetOf({"Malformed", "SeveralQuotas", "IncompleteMax"}));
  EXPECT_THAT(
      Get("/api/v1", "events").root().Dump(),
      testing::AllOf(testing::HasSubstr("spec: max.cpu is negative"),
                     testing::HasSubstr("Elastic Quota " + ns + "/team synced successfully")));
}

TEST_F(SleepAndQuotaTest, ServesTheOlderGroupOnceItsCrdAppearsWithoutAStatusSubresource) {
  const std::string crd = "elasticquotas.scheduling.sigs.k8s.io";
  std::string manifest = Must(os::ReadFile(Build().Share("kustomize/crds/" + crd + ".yaml")));
  const std::string subresource = "      subresources:\n        status: {}\n";
  manifest.erase(manifest.find(subresource), subresource.size());
  Apply(manifest);
  ASSERT_EVENTUALLY((Apply(Quota("scheduling.sigs.k8s.io") + Deployment().Manifest()), true), true);
  ASSERT_EVENTUALLY(
      Get("/apis/scheduling.sigs.k8s.io/v1alpha1", "elasticquotas/team")["status"].Dump(),
      R"({"used":{"cpu":"1","memory":"1Gi"}})");
  cluster.Kubectl({"delete", "crd", crd});
  ASSERT_EVENTUALLY(cluster.Metric("quota-0", R"(snug_bus_objects{kind="elasticquotas-sigs"})"), 0);
}

}  // namespace
}  // namespace snug::test
