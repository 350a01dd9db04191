#include <csignal>

#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include "integration-tests/cli/plugin_test.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// No scaler knows all pods, as there are two.
class PoolsTest : public PluginTest {
 protected:
  PoolsTest() : PluginTest({.replicas = 2, .time_scale = 3600}) {}

  // Each test needs the nodes for itself.
  void TearDown() override {
    PluginTest::TearDown();
    cluster.Kubectl({"delete", "deployments,pdb", "--all", "--all-namespaces"});
    ASSERT_EVENTUALLY(cluster.Kubectl({"get", "pods", "--all-namespaces", "-o=name"}), "");
  }

  std::string Text() const { return Succeeded(SnugAnywhere({"report", "-A"})); }

  // The nodes that could go now and after sizing, and the blocked ones: by the report, and by the
  // metrics of `scalers`.
  Words Figures(const std::string& scalers = "scaler") const {
    const JsonDocument report = Parsed(Succeeded(SnugAnywhere({"report", "-A", "-o=json"})));
    const Json pool = report["nodePools"].Items().at(0);
    const auto gauge = [&](const char* name, const char* when, Json shown) {
      return cluster.Metric(
          scalers, absl::Substitute(R"(snug_pool_$0_nodes{binding="$1",pool="$2",when="$3"})", name,
                                    shown["binding"].Text(), pool["name"].Text(), when));
    };
    const Json now = pool["now"];
    const Json after = pool["afterSizing"];
    return {absl::StrCat(now["couldGo"].Items().size(), " ", after["couldGo"].Items().size(), " ",
                         after["blocked"].Items().size()),
            absl::StrCat(gauge("spare", "now", now), " ", gauge("spare", "after_sizing", after),
                         " ", gauge("blocked", "after_sizing", after))};
  }
};

TEST_F(PoolsTest, NoNodeCouldGoWhosePodsTheSchedulerWouldNotPlaceElsewhere) {
  Deploy({.replicas = 2, .pod_spec = R"({"affinity": {"podAntiAffinity": {
      "requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {"app": "web"}}}]},
      "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
        {"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["simulated-2"]}]}]}}}})"},
         "Off");
  ASSERT_EVENTUALLY(Text(), AllOf(ContainsRegex("16cpu-64gi +3 +[^\n]* 1 +1 +cpu +1\n"),
                                  HasSubstr("ruled out by pod anti-affinity")));
  ASSERT_EVENTUALLY(Figures(), Each("1 1 1"));

  Apply(
      absl::Substitute(
          R"({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "$0"},
      "spec": {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": "/data"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
          {"key": "kubernetes.io/hostname", "operator": "In", "values": ["simulated-2"]}]}]}}}}
      {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
      "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}})",
          ns) +
      Deployment{
          .name = "db",
          .sizes = "100m/100Mi",
          .pod_spec =
              R"({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]})"}
          .Manifest());
  ASSERT_EVENTUALLY(Text(), AllOf(ContainsRegex("16cpu-64gi +3 +[^\n]* 0 +0 +cpu +2\n"),
                                  HasSubstr("ruled out by the node affinity of its volume")));
  ASSERT_EVENTUALLY(Figures(), Each("0 0 2"));
}

TEST_F(PoolsTest, NoNodeCouldGoWhosePodsWouldComeBackAtTheirTemplatesSize) {
  Deploy({.replicas = 3, .sizes = "15500m/1Gi"});
  ASSERT_EVENTUALLY(SizesInForce(), testing::SizeIs(3));
  Advise("1/1Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi", "1/1Gi"));
  const auto could_go = [](const std::string& now_and_after) {
    return ContainsRegex("16cpu-64gi +3 +[^\n]*memory +" + now_and_after + " +cpu");
  };
  ASSERT_EVENTUALLY(Text(), could_go("2 +2"));
  ASSERT_EVENTUALLY(Figures(), Each("2 2 0"));
  Kubectl({"patch", "vpa/web", "--type=merge", "-p",
           R"({"spec": {"updatePolicy": {"updateMode": "Off"}}})"});
  EXPECT_THAT(Text(), could_go("0 +2"));
  ASSERT_EVENTUALLY(Figures(), Each("0 2 0"));
  Snug({"pause", "deploy/web"});
  EXPECT_THAT(Text(), could_go("0 +0"));
  ASSERT_EVENTUALLY(Figures(), Each("0 0 0"));
}

TEST_F(PoolsTest, TheMetricsCountTheNamespacesOfAllScalersAndOutlastOne) {
  // Together they take 36 of the 48 cores.
  for (int i = 0; i < 9; ++i) {
    const std::string name = absl::StrCat("team-", i);
    cluster.Kubectl({"create", "namespace", name});
    cluster.Kubectl({"apply", "-n", name, "-f", "-"}, Deployment{.sizes = "4/1Gi"}.Manifest());
  }
  ASSERT_EVENTUALLY(Figures(), Each("0 0 0"));
  for (const char* scaler : {"scaler-0", "scaler-1"})
    ASSERT_EVENTUALLY(cluster.Metric(scaler, "snug_capacity_requested"), testing::Gt(0));
  cluster.Kubectl({"delete", "deployments", "--all", "-n", "team-0"});
  ASSERT_EVENTUALLY(Figures(), Each("1 1 0"));

  for (const auto& [gone, left] :
       {std::pair("scaler-0", "scaler-1"), std::pair("scaler-1", "scaler-0")}) {
    cluster.Signal(gone, SIGTERM);
    ASSERT_EVENTUALLY(Figures(left), Each("1 1 0"));
    cluster.Start(gone);
  }
  ASSERT_EVENTUALLY(cluster.Series("scaler", "snug_pool_spare_nodes"), testing::SizeIs(2));
}

TEST_F(PoolsTest, TheMetricsHeedBudgetsAndMarksAndGoIfTheScalerMayNotReadThem) {
  Deploy({.replicas = 3, .sizes = "100m/1Gi", .pod_spec = R"({"topologySpreadConstraints": [
      {"topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
       "labelSelector": {"matchLabels": {"app": "web"}}}]})"},
         "Off");
  ASSERT_EVENTUALLY(Figures(), Each("2 2 0"));
  Kubectl({"create", "pdb", "web", "--selector=app=web", "--min-available=3"});
  ASSERT_EVENTUALLY(Figures(), Each("0 0 2"));
  Kubectl({"delete", "pdb/web"});
  cluster.Kubectl(
      {"annotate", "node", "simulated-0", "simulated-1", "karpenter.sh/do-not-disrupt=true"});
  ASSERT_EVENTUALLY(Figures(), Each("1 1 1"));
  cluster.Kubectl({"annotate", "node", "--all", "karpenter.sh/do-not-disrupt-"});

  const JsonDocument role =
      cluster.Get("/apis/rbac.authorization.k8s.io/v1/clusterroles/snug-scaler");
  const auto set_rules = [&](const std::string& rules) {
    cluster.Kubectl({"patch", "clusterrole/snug-scaler", "--type=merge", "-p",
                     absl::Substitute(R"({"rules": $0})", rules)});
  };
  set_rules(absl::StrReplaceAll(role["rules"].Dump(), {{"poddisruptionbudgets", "others"}}));
  ASSERT_EVENTUALLY(cluster.Series("scaler", "snug_pool_spare_nodes"), IsEmpty());
  EXPECT_THAT(cluster.Log("scaler-0") + cluster.Log("scaler-1"),
              ContainsRegex("cannot tell which nodes could go[^\n]*poddisruptionbudgets"));
  EXPECT_THAT(SnugAnywhere({"status"}).out,
              HasSubstr("snug-scaler may not list poddisruptionbudgets"));
  set_rules(role["rules"].Dump());
  ASSERT_EVENTUALLY(Figures(), Each("2 2 0"));
}

TEST_F(PoolsTest, TheMetricsGoWhileTheScalersAreOutOfSync) {
  ASSERT_EVENTUALLY(Figures(), Each("3 3 0"));
  for (const char* watcher : {"watcher-0", "watcher-1"}) cluster.Signal(watcher, SIGTERM);
  ASSERT_EVENTUALLY(cluster.Series("scaler", "snug_pool_spare_nodes"), IsEmpty());
  for (const char* watcher : {"watcher-0", "watcher-1"}) cluster.Start(watcher);
  ASSERT_EVENTUALLY(Figures(), Each("3 3 0"));
}

}  // namespace
}  // namespace snug::test
