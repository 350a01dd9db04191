#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/substitute.h>

#include "integration-tests/cli/plugin_test.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kAdvised = "296m/511772986";

// The test stands in for the operators. A Cluster has a status subresource, a Pool also a scale,
// and an Opaque neither, so that the default role does not let the watcher read it. Two watchers
// divide the kinds.
class OwnersTest : public PluginTest {
 protected:
  OwnersTest() : PluginTest({.replicas = 2, .time_scale = 3600}) {
    constexpr const char* kScale = R"("status": {}, "scale": {"specReplicasPath": ".spec.replicas",
        "statusReplicasPath": ".status.replicas", "labelSelectorPath": ".spec.selector"})";
    Apply(Definition("Cluster", R"("status": {})") + Definition("Pool", kScale) +
          Definition("Opaque", ""));
    Kubectl({"wait", "--for=condition=Established", "crd/clusters.example.com",
             "crd/pools.example.com", "crd/opaques.example.com"});
  }

  static std::string Definition(const std::string& kind, const std::string& subresources) {
    return absl::Substitute(
        R"({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "$1s.example.com"}, "spec": {"group": "example.com", "scope": "Namespaced",
        "names": {"kind": "$0", "plural": "$1s"}, "versions": [{"name": "v1", "served": true, "storage": true,
          "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
          "subresources": {$2}}]}})",
        kind, absl::AsciiStrToLower(kind), subresources);
  }

  // Returns an owner reference to it.
  std::string Add(const std::string& kind, const std::string& name,
                  const std::string& owner = "") const {
    const std::string uid =
        Kubectl({"create", "-f", "-", "-o=jsonpath={.metadata.uid}"},
                absl::Substitute(R"({"apiVersion": "example.com/v1", "kind": "$0",
                    "metadata": {"name": "$1", "ownerReferences": [$2]},
                    "spec": {"replicas": 2, "selector": "app=web"}})",
                                 kind, name, owner));
    return absl::Substitute(
        R"({"apiVersion": "example.com/v1", "kind": "$0", "name": "$1", "uid": "$2", "controller": true})",
        kind, name, uid);
  }

  void AddPod(const std::string& name, const std::string& owner,
              const std::string& restart_policy = "Always") const {
    Apply(absl::Substitute(
        R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "$0", "labels": {"app": "web"},
        "annotations": {"sandbox.snug.dev/usage": "{\"app\": {\"cpu\": \"237m\", \"memory\": \"400Mi\"}}"},
        "ownerReferences": [$1]}, "spec": {"restartPolicy": "$2", "terminationGracePeriodSeconds": 0,
        "containers": [{"name": "app", "image": "none", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]}})",
        name, owner, restart_policy));
  }

  // With advice that the test gives.
  void AddVpa(const std::string& kind, const std::string& mode) const {
    Apply(Vpa{.mode = mode,
              .recommender = "other",
              .target = absl::Substitute(R"("apiVersion": "example.com/v1", "kind": "$0")", kind)}
              .Manifest());
  }
};

TEST_F(OwnersTest, TheLabelEnrolsTheTopOfAChainAndWhatIsSetThereCounts) {
  const std::string link = Add("Cluster", "shard", Add("Pool", "pool", Add("Cluster", "db")));
  AddPod("a", link);
  AddPod("b", link);
  Enrol("in-place");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre(kAdvised, kAdvised));
  EXPECT_THAT(Vpas(), ElementsAre("snug-cluster-db InPlace"));
  EXPECT_THAT(Snug({"report"}), AllOf(ContainsRegex("cluster/db +2 "), Not(HasSubstr("shard"))));
  EXPECT_THAT(TrySnug({"diff", "cluster/db"}).err, HasSubstr("no patch for cluster/db"));
  ExpectOneLine(TrySnug({"explain", "pool/pool"}), 1, {"are sized as cluster/db"});
  AddPod("c", link);
  EXPECT_THAT(Get("/api/v1", "pods/c")["metadata"]["annotations"]["vpaUpdates"].String(),
              HasSubstr("snug-cluster-db"));

  Kubectl({"annotate", "pool/pool", "snug.dev/paused=true"});
  ASSERT_EVENTUALLY(cluster.Metric("scaler", R"(snug_plans_total{reason="Paused"})"),
                    testing::Gt(0));
  EXPECT_THAT(Snug({"explain", "cluster/db"}), HasSubstr("Pool pool is paused"));
  Kubectl({"label", "cluster/db", "snug.dev/mode=off"});
  ASSERT_EVENTUALLY(Vpas(), IsEmpty());
}

TEST_F(OwnersTest, ALinkThatTheWatcherMayNotReadIsTheWorkloadUntilItMay) {
  const std::string link = Add("Opaque", "set", Add("Cluster", "db"));
  AddPod("a", link);
  Enrol("in-place");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre(kAdvised));
  EXPECT_THAT(Vpas(), ElementsAre("snug-opaque-set InPlace"));
  EXPECT_THAT(
      ConditionOf(Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/snug-opaque-set"),
                  "OwnerUnreadable"),
      HasSubstr("may not get Opaque.example.com"));
  // The administrator could read it.
  Kubectl({"annotate", "opaque/set", "snug.dev/paused=true"});
  EXPECT_THAT(Snug({"explain", "opaque/set"}), Not(HasSubstr("paused")));

  Kubectl({"create", "role", "owners", "--verb=get", "--resource=opaques.example.com"});
  Kubectl({"create", "rolebinding", "owners", "--role=owners",
           "--serviceaccount=snug-system:snug-watcher"});
  ASSERT_EVENTUALLY(Vpas(), ElementsAre("snug-cluster-db InPlace"));
  EXPECT_THAT(Snug({"explain", "cluster/db"}), HasSubstr("Opaque set is paused"));
}

TEST_F(OwnersTest, AVpaOnAMiddleLinkEvictsNoPodThatMayNotBeReplaced) {
  // The scale's selector is all that leads from the Opaque to the Pool.
  const std::string link = Add("Opaque", "set", Add("Pool", "web", Add("Cluster", "db")));
  AddVpa("Pool", "Recreate");
  AddPod("a", link);
  AddPod("b", link);
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi"));
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"), Contains(HasSubstr("Opaque set has no scale")));
  EXPECT_THAT(Snug({"explain", "pool/web"}), HasSubstr("Opaque set has no scale"));
  AddVpa("Pool", "InPlace");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi", "2/1Gi"));
  EXPECT_THAT(Events("Evicted"), IsEmpty());
}

TEST_F(OwnersTest, AVpaOnADeploymentsReplicaSetTakesOnlyThePodsOfThat) {
  Apply(Deployment{.replicas = 2}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi"));
  Enrol("recommend");
  const std::string set = Kubectl({"get", "rs", "-o=jsonpath={.items[0].metadata.name}"});
  Apply(Vpa{.name = set, .target = R"("apiVersion": "apps/v1", "kind": "ReplicaSet")"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre(kAdvised, kAdvised));
  EXPECT_THAT(Snug({"report"}),
              AllOf(ContainsRegex("replicaset/" + set + " +2 "), Not(HasSubstr("deployment/web"))));
  ExpectOneLine(TrySnug({"explain", "deploy/web"}), 1, {"are sized as replicaset/" + set});
  EXPECT_THAT(Snug({"explain", "rs/" + set}), HasSubstr("cpu 296m"));

  Kubectl({"rollout", "restart", "deployment/web"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi"));
  EXPECT_THAT(Vpas(), Contains("snug-deployment-web Off"));
}

TEST_F(OwnersTest, ARolloutIsEnrolledAndAnOperatorsStatefulSetStaysTheWorkload) {
  const auto add = [&](const char* kind, const char* name, const std::string& owner) {
    Apply(absl::Substitute(R"({"apiVersion": "apps/v1", "kind": "$0",
        "metadata": {"name": "$1", "ownerReferences": [$2]}, "spec": {"selector": {"matchLabels": {"set": "$1"}},
        "template": {"metadata": {"labels": {"set": "$1", "app": "web"}},
        "spec": {"containers": [{"name": "app", "image": "none"}]}}}})",
                           kind, name, owner));
  };
  add("ReplicaSet", "web-1", Add("Pool", "web"));
  add("StatefulSet", "db", Add("Cluster", "db"));
  const std::string a = Add("Cluster", "a");
  const std::string b = Add("Cluster", "b", a);
  Kubectl({"patch", "cluster/a", "--type=merge", "-p",
           R"({"metadata": {"ownerReferences": [)" + b + "]}}"});
  AddPod("in-a-cycle", a);
  Enrol("recommend");
  ASSERT_EVENTUALLY(
      Vpas(), ElementsAre("snug-cluster-a Off", "snug-pool-web Off", "snug-statefulset-db Off"));
  AddPod("step", Add("Cluster", "run"), "Never");
  AddPod("service", Add("Cluster", "later"));
  Kubectl({"label", "cluster/db", "snug.dev/mode=off"});
  ASSERT_EVENTUALLY(
      Vpas(), ElementsAre("snug-cluster-a Off", "snug-cluster-later Off", "snug-pool-web Off"));
}

// Pod "a" of Cluster "web" runs, and is advised to grow.
class OwnerConductTest : public OwnersTest {
 protected:
  void SetUp() override {
    OwnersTest::SetUp();
    AddVpa("Cluster", "InPlace");
    AddPod("a", owner);
    ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
    Advise("2/1Gi");
  }

  const std::string owner = Add("Cluster", "web");
};

TEST_F(OwnerConductTest, AnOwnerThatRevertsAResizeIsLeftAlone) {
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("2/1Gi"));
  ResizeByHand("1/1Gi");
  ASSERT_EVENTUALLY(Events("UndoneByOwner"), Contains(HasSubstr("changed the size of pod a")));
  EXPECT_THAT(Sizes(), ElementsAre("1/1Gi"));
  EXPECT_THAT(Snug({"report"}), HasSubstr("UndoneByOwner"));

  Kubectl({"delete", "sizingrecord", "cluster-web"});
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("2/1Gi"));
}

TEST_F(OwnerConductTest, AnOwnerThatReplacesSizedPodsIsLeftAlone) {
  int replaced = 0;
  const auto operate = [&] {
    if (Sizes() == Words{"2/1Gi"}) {
      // Or it would be too quick for the scaler to see the new pod.
      if (!absl::StrContains(Kubectl({"get", "sizingrecords", "-o=yaml"}), PodUids().at(0)) &&
          Events("UndoneByOwner").empty())
        return false;
      Kubectl({"delete", "pod", "a"});
      AddPod("a", owner);
      ++replaced;
    }
    return Sizes() == Words{"1/1Gi"} && !Events("UndoneByOwner").empty();
  };
  ASSERT_EVENTUALLY(operate(), true);
  EXPECT_LE(replaced, 3);
  EXPECT_THAT(Events("UndoneByOwner"), Each(HasSubstr("Cluster web seems to have replaced pod a")));
}

TEST_F(OwnersTest, TheChainGoesOnThroughAPodThatOwnsOthers) {
  AddPod("driver", Add("Cluster", "spark"));
  AddPod("alone", "");
  for (const std::string owner : {"driver", "alone"}) {
    AddPod(
        "of-" + owner,
        absl::Substitute(
            R"({"apiVersion": "v1", "kind": "Pod", "name": "$0", "uid": "$1", "controller": true})",
            owner, Get("/api/v1", "pods/" + owner)["metadata"]["uid"].Text()));
  }
  Enrol("in-place");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", kAdvised, kAdvised, kAdvised));
  EXPECT_THAT(Vpas(), ElementsAre("snug-cluster-spark InPlace", "snug-pod-alone InPlace"));
  EXPECT_THAT(Snug({"report"}),
              AllOf(ContainsRegex("cluster/spark +2 "), ContainsRegex("pod/alone +1 ")));
}

TEST_F(OwnersTest, DiffPatchesACustomKindWhereverItHasItsContainers) {
  const std::string owner = Add("Pool", "web");
  Kubectl({"patch", "pool/web", "--type=merge", "-p", R"({"spec": {"pods": {"containers": [
      {"name": "log"}, {"name": "app", "resources": {"limits": {"example.com/gpu": "1"}}}]}}})"});
  AddPod("a", owner);
  AddVpa("Pool", "Off");
  Advise("250m/300Mi");
  const os::TemporaryFolder files = Must(os::TemporaryFolder::Create("snug-test"));
  Must(os::WriteFile(files.path() / "pool.json", Kubectl({"get", "pool/web", "-o=json"})));
  Must(os::WriteFile(files.path() / "kustomization.yaml",
                     "resources: [pool.json]\ncomponents: [snug]\n"));
  Snug({"diff", "--kustomize", files.path() / "snug"});
  EXPECT_THAT(cluster.Kubectl({"kustomize", files.path()}),
              ContainsRegex("cpu: 250m\n +memory: 300Mi\n"));

  EXPECT_THAT(TrySnug({"diff"}).err, HasSubstr("no patch for pool/web: a custom kind"));
  EXPECT_EQ(TrySnug({"diff", "--exit-code"}).exit_code, 3);
  Snug({"freeze", "pool/web", "--until=1h"});
  EXPECT_THAT(Kubectl({"get", "pool/web", "-o=json"}), HasSubstr("snug.dev/frozen-until"));
  Kubectl({"patch", "pool/web", "--type=json", "-p", Snug({"diff", "pool/web", "-o=json-patch"})});
  EXPECT_EQ(Kubectl({"get", "pool/web", "-o=jsonpath={.spec.pods.containers[1].resources}"}),
            R"({"limits":{"example.com/gpu":"1"},"requests":{"cpu":"250m","memory":"300Mi"}})");
}

TEST_F(OwnersTest, AWorkloadsPauseAndLabelReachThePodsThatItsPodsOwn) {
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
  const std::string launcher = FirstPod();
  AddPod(
      "child",
      absl::Substitute(
          R"({"apiVersion": "v1", "kind": "Pod", "name": "$0", "uid": "$1", "controller": true})",
          launcher, PodUids().front()));
  Kubectl({"label", "deployment/web", "snug.dev/mode=recommend"});
  ASSERT_EVENTUALLY(Vpas(),
                    ElementsAre("snug-deployment-web Off", "snug-pod-" + launcher + " Off"));
  Snug({"pause", "deployment/web"});
  EXPECT_THAT(Snug({"explain", "pod/child"}), HasSubstr("Deployment web is paused"));
  Enrol("in-place");
  Kubectl({"label", "deployment/web", "--overwrite", "snug.dev/mode=off"});
  ASSERT_EVENTUALLY(Vpas(), IsEmpty());
}

}  // namespace
}  // namespace snug::test
