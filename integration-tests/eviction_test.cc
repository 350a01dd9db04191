#include <csignal>

#include <absl/strings/substitute.h>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

class EvictionTest : public ClusterTest {
 protected:
  EvictionTest()
      : ClusterTest({.time_scale = 3600,
                     .flags = {{"scaler", {"--max-recovering-workloads=1"}},
                               {"watcher", {"--ignored-vpa-object-namespaces=ignored"}}}}) {}

  void SetLedger(const std::string& ledger) const {
    cluster.Kubectl({"annotate", "--namespace=snug-system", "--overwrite", "lease/snug-controls",
                     "snug.dev/ledger=" + ledger});
  }

  void TearDown() override {
    ClusterTest::TearDown();
    Kubectl({"delete", "deployments,vpa", "--all"});
    SetLedger("{}");
  }
};

TEST_F(EvictionTest, RecreateReplacesEveryPodOnceWithinTheDisruptionBudget) {
  Deploy({.replicas = 4}, "Recreate");
  Kubectl({"create", "pdb", "web", "--selector=app=web", "--min-available=4"});
  Advise("500m/1Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"), Contains(HasSubstr("disruption budget")));
  EXPECT_THAT(Sizes(), Each("1/1Gi"));
  Kubectl({"patch", "pdb", "web", "-p", R"({"spec":{"minAvailable":3}})"});
  ASSERT_EVENTUALLY(SizesInForce(), AllOf(SizeIs(4), Each("500m/1Gi")));
  ASSERT_EVENTUALLY(Events("Evicted"),
                    AllOf(SizeIs(4), Each(HasSubstr("from cpu 1, memory 1Gi to cpu 500m"))));
}

TEST_F(EvictionTest, TheClustersBudgetHoldsAcrossARestart) {
  SetLedger(R"({"recovering":{"elsewhere/deployment-web":"2100-01-01T00:00:00Z"}})");
  Deploy({.replicas = 2}, "Recreate");
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(AdmittedSize(), "2/1Gi");
  cluster.Signal("scaler-0", SIGTERM);
  cluster.Start("scaler-0");
  ASSERT_EVENTUALLY(Plans("Evicted"), testing::Gt(4));
  EXPECT_THAT(Sizes(), ElementsAre("1/1Gi", "1/1Gi"));
  SetLedger("{}");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi", "2/1Gi"));
  // Once its pods are back, the workload gives up its place.
  ASSERT_EVENTUALLY(
      cluster
          .Get("/apis/coordination.k8s.io/v1/namespaces/snug-system/leases/snug-controls")
              ["metadata"]["annotations"]["snug.dev/ledger"]
          .String(),
      HasSubstr(R"("recovering":{})"));
}

TEST_F(EvictionTest, StopsAfterOnePodIfTheWebhookIsDownAndRemembersThat) {
  Deploy({.replicas = 4}, "Recreate");
  cluster.Signal("mutator-0", SIGKILL);
  Advise("500m/1Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"), Contains(HasSubstr("is the webhook reachable?")));
  cluster.Start("mutator-0");
  cluster.Signal("scaler-0", SIGTERM);
  cluster.Start("scaler-0");
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", R"(snug_obstacles_total{reason="CannotEvict"})"), 4);
  EXPECT_THAT(Events("Evicted"), SizeIs(1));
}

TEST_F(EvictionTest, ASingleReplicaIsResizedInPlaceButNotEvicted) {
  Deploy({}, "Recreate");
  const std::vector<std::string> pods = PodUids();
  Advise("1/2Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"), ElementsAre(HasSubstr("minReplicas of 2")));
  Apply(Vpa{.mode = "InPlaceOrRecreate", .recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/2Gi"));
  EXPECT_EQ(PodUids(), pods);
}

TEST_F(EvictionTest, BestEffortPodsAreReplacedWhereTheModeAllows) {
  Deploy({.replicas = 2, .sizes = "-/-"}, "InPlaceOrRecreate");
  Advise("50m/128Mi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("50m/128Mi", "50m/128Mi"));
}

TEST_F(EvictionTest, AResizeThatRestartsAContainerTakesATurn) {
  Deploy({.replicas = 2}, "InPlace");
  Kubectl({"patch", "deployment/web", "-p", R"({"spec":{"template":{"spec":{"containers":[
      {"name":"app","resizePolicy":[{"resourceName":"memory","restartPolicy":"RestartContainer"}]}]}}}})"});
  Kubectl({"rollout", "status", "deployment/web"});
  Kubectl({"create", "pdb", "web", "--selector=app=web", "--min-available=2"});
  Advise("2/2Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi", "2/1Gi"));
  ASSERT_EVENTUALLY(Events("WouldRestart"), Contains(HasSubstr("disruption budget")));
  Kubectl({"delete", "pdb", "web"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/2Gi", "2/2Gi"));
  EXPECT_THAT(Events("Evicted"), SizeIs(0));
}

TEST_F(EvictionTest, AMarkedPodStaysWithAReason) {
  Deploy({.replicas = 2}, "Recreate");
  Kubectl({"annotate", "pods", "--all", "karpenter.sh/do-not-disrupt=true"});
  // The watcher tells of one kind's changes in order, so the marks are known once this is.
  const auto paused = NewPlans("Paused");
  Kubectl({"annotate", "pods", "--all", "snug.dev/paused=true"});
  ASSERT_EVENTUALLY(paused(), testing::Ge(2));
  Advise("2/1Gi");
  Kubectl({"annotate", "pods", "--all", "snug.dev/paused-"});
  ASSERT_EVENTUALLY(Events("CannotEvict"),
                    AllOf(SizeIs(2), Each(HasSubstr("karpenter.sh/do-not-disrupt"))));
  EXPECT_THAT(Sizes(), ElementsAre("1/1Gi", "1/1Gi"));
}

TEST_F(EvictionTest, APolicyThatThePodsBreakLeadsToNoEviction) {
  Deploy({.replicas = 2}, "InPlaceOrRecreate");
  const std::vector<std::string> pods = PodUids();
  const auto forbid = [&](const char* resources) {
    cluster.Kubectl({"apply", "-f", "-"}, absl::Substitute(R"(
      {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "$0"},
       "spec": {"validations": [{"expression": "false"}], "matchConstraints": {"resourceRules": [
         {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": [$1]}]}}}
      {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "$0"},
       "spec": {"policyName": "$0", "validationActions": ["Deny"], "matchResources": {
         "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "$0"}}}}})",
                                                           ns, resources));
  };
  const auto answer = [&](const std::string& subresource) {
    return cluster.client()
        .Send({.method = "PATCH",
               .path = absl::StrCat("/api/v1/namespaces/", ns, "/pods/", FirstPod(), subresource,
                                    "?dryRun=All"),
               .body = "{}",
               .content_type = "application/merge-patch+json"})
        .status()
        .ToString();
  };
  forbid(R"("pods/resize")");
  ASSERT_EVENTUALLY(answer("/resize"), HasSubstr("denied"));
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(Events("ResizeRefused"), SizeIs(2));

  forbid(R"("pods", "pods/resize")");
  ASSERT_EVENTUALLY(answer(""), HasSubstr("denied"));
  Apply(Vpa{.mode = "Recreate", .recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(Events("CannotEvict"),
                    AllOf(SizeIs(2), Each(HasSubstr("ValidatingAdmissionPolicy"))));
  EXPECT_EQ(PodUids(), pods);
}

std::string AnswerToANewPod(TestCluster& cluster, const std::string& ns) {
  return cluster.client()
      .Send(
          {.method = "POST",
           .path = "/api/v1/namespaces/" + ns + "/pods?dryRun=All",
           .body =
               R"({"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": "a"}]}})"})
      .status()
      .ToString();
}

TEST_F(EvictionTest, APodThatPodSecurityWouldNotAdmitAgainIsNotEvicted) {
  Deploy({.replicas = 2}, "Recreate");
  const std::vector<std::string> pods = PodUids();
  Kubectl({"label", "namespace", ns, "pod-security.kubernetes.io/enforce=restricted"});
  ASSERT_EVENTUALLY(AnswerToANewPod(cluster, ns), HasSubstr("PodSecurity"));
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"),
                    AllOf(SizeIs(2), Each(HasSubstr("violates PodSecurity"))));
  EXPECT_EQ(PodUids(), pods);

  Kubectl({"label", "namespace", ns, "--overwrite", "pod-security.kubernetes.io/enforce=baseline"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi", "2/1Gi"));
}

TEST_F(EvictionTest, AReplacementThatAPolicyRefusesForItsSizeComesBackAtTheTemplates) {
  Deploy({.replicas = 3}, "Recreate");
  cluster.Kubectl({"apply", "-f", "-"}, absl::Substitute(R"(
      {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "$0"},
       "spec": {"validations": [{"expression": "object.spec.containers[0].resources.requests.memory == '1Gi'"}],
         "matchConstraints": {"resourceRules": [
           {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}]}}}
      {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "$0"},
       "spec": {"policyName": "$0", "validationActions": ["Deny"], "matchResources": {
         "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "$0"}}}}})",
                                                         ns));
  ASSERT_EVENTUALLY(AnswerToANewPod(cluster, ns), HasSubstr("denied"));
  Advise("1/2Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"), Contains(HasSubstr("could not be created")));
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi", "1/1Gi"));
  EXPECT_THAT(Events("Evicted"), SizeIs(1));
}

// A custom kind in the group example.com, with a scale subresource.
void DefineScalableKind(TestCluster& cluster, const std::string& kind, const std::string& plural) {
  cluster.Kubectl(
      {"apply", "-f", "-"},
      absl::Substitute(
          R"({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
      "metadata": {"name": "$1.example.com"}, "spec": {"group": "example.com", "scope": "Namespaced",
      "names": {"kind": "$0", "plural": "$1"}, "versions": [{"name": "v1", "served": true, "storage": true,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        "subresources": {"scale": {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas", "labelSelectorPath": ".spec.selector"}}}]}})",
          kind, plural));
  cluster.Kubectl({"wait", "--for=condition=Established", "crd/" + plural + ".example.com"});
}

TEST_F(EvictionTest, ACustomKindIsReadThroughItsScaleSubresource) {
  DefineScalableKind(cluster, "Flock", "flocks");
  Apply(Vpa{.mode = "Recreate", .target = R"("apiVersion": "example.com/v1", "kind": "Flock")"}
            .Manifest());
  const auto vpa = [&] { return Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/web"); };
  ASSERT_EVENTUALLY(ConditionOf(vpa(), "ConfigUnsupported"), HasSubstr("its scale subresource"));

  Apply(
      R"({"apiVersion": "example.com/v1", "kind": "Flock", "metadata": {"name": "web"}, "spec": {"replicas": 4, "selector": "role=bird"}})");
  ASSERT_EVENTUALLY(ConditionOf(vpa(), "ConfigUnsupported"), testing::Not(HasSubstr("True")));
  // Before there are pods, or the first one's usage could size the next.
  Apply(Vpa{.mode = "Recreate",
            .recommender = "other",
            .target = R"("apiVersion": "example.com/v1", "kind": "Flock")"}
            .Manifest());
  const std::string uid = Get("/apis/example.com/v1", "flocks/web")["metadata"]["uid"].String();
  for (const auto& [name, role] :
       {std::pair("a", "bird"), std::pair("b", "bird"), std::pair("c", "shepherd")}) {
    Apply(absl::Substitute(
        R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "$0", "labels": {"role": "$1"},
        "ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Flock", "name": "web", "uid": "$2", "controller": true}]},
        "spec": {"containers": [{"name": "app", "image": "none", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]}})",
        name, role, uid));
  }
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi", "1/1Gi", "1/1Gi"));
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(Events("CannotEvict"), Contains(HasSubstr("only 2 of 4 pods are ready")));
  EXPECT_THAT(Sizes(), SizeIs(3));
}

TEST_F(EvictionTest, ManyVpasOfAKindThatIsGoneCostFewCalls) {
  constexpr int kVpas = 200;
  Apply(Vpa{.target = R"("apiVersion": "gone.example.com/v1", "kind": "Herd")"}.Manifest());
  const std::string missing = R"(snug_api_requests_total{code="404"})";
  ASSERT_EVENTUALLY(cluster.Metric("watcher-0", missing), testing::Gt(0));
  const auto calls = cluster.RiseOf("watcher-0", missing);
  std::string vpas;
  for (int i = 0; i < kVpas; ++i) {
    vpas += Vpa{.name = absl::StrCat("herd-", i),
                .target = R"("apiVersion": "gone.example.com/v1", "kind": "Herd")"}
                .Manifest();
  }
  Kubectl({"create", "-f", "-"}, vpas);
  ASSERT_EVENTUALLY(ConditionOf(Get("/apis/autoscaling.k8s.io/v1",
                                    absl::StrCat("verticalpodautoscalers/herd-", kVpas - 1)),
                                "ConfigUnsupported"),
                    HasSubstr("discovery"));
  EXPECT_LT(calls(), kVpas / 2);
  Kubectl({"delete", "--raw",
           "/apis/autoscaling.k8s.io/v1/namespaces/" + ns + "/verticalpodautoscalers"});
}

TEST_F(EvictionTest, ACustomKindIsNotTakenForTheBuiltInOneOfItsName) {
  DefineScalableKind(cluster, "StatefulSet", "statefulsets");
  Apply(
      R"({"apiVersion": "example.com/v1", "kind": "StatefulSet", "metadata": {"name": "web"}, "spec": {"replicas": 1, "selector": "role=custom"}})");
  const auto pod_spec = [](const char* used_cpu) {
    return absl::Substitute(
        R"("annotations": {"sandbox.snug.dev/usage": "{\"app\": {\"cpu\": \"$0\", \"memory\": \"400Mi\"}}"}},
        "spec": {"containers": [{"name": "app", "image": "none", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]})",
        used_cpu);
  };
  Apply(absl::Substitute(
      R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "custom", "labels": {"role": "custom"},
      "ownerReferences": [{"apiVersion": "example.com/v1", "kind": "StatefulSet", "name": "web", "uid": "$0", "controller": true}], $1})",
      Get("/apis/example.com/v1", "statefulsets/web")["metadata"]["uid"].String(),
      pod_spec("237m")));
  Apply(absl::Substitute(
      R"({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "web", "labels": {"snug.dev/mode": "recommend"}},
      "spec": {"selector": {"matchLabels": {"role": "built-in"}}, "template": {"metadata": {"labels": {"role": "built-in"}, $0}}})",
      pod_spec("900m")));
  Apply(Vpa{.target = R"("apiVersion": "example.com/v1", "kind": "StatefulSet")"}.Manifest());

  // The built-in one is enrolled all the same, in a mode that leaves its pod alone.
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("296m/511772986", "1/1Gi"));
  ASSERT_EVENTUALLY(Target("snug-statefulset-web"), testing::MatchesRegex("1[0-9]{3}m/511772986"));
  ASSERT_EVENTUALLY(
      Kubectl({"get", "usagehistories", "-o=name"}),
      AllOf(HasSubstr("/statefulset-web\n"), HasSubstr("/statefulset.example.com-web\n")));
  EXPECT_THAT(ConditionOf(Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/web"),
                          "ConfigUnsupported"),
              testing::Not(HasSubstr("True")));
}

TEST_F(EvictionTest, AnHpaOnTheCustomOwnerOfAnEnrolledDeploymentKeepsItsCpuRequest) {
  DefineScalableKind(cluster, "Herd", "herds");
  const auto add_herd = [&](const char* name, const char* selector, const char* resource) {
    Apply(absl::Substitute(
        R"({"apiVersion": "example.com/v1", "kind": "Herd", "metadata": {"name": "$0"}, "spec": {"replicas": 1, "selector": "$1"}})",
        name, selector));
    Apply(absl::Substitute(
        R"({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "$0"},
        "spec": {"scaleTargetRef": {"apiVersion": "example.com/v1", "kind": "Herd", "name": "$0"}, "maxReplicas": 1,
        "metrics": [{"type": "Resource", "resource": {"name": "$1", "target": {"type": "Utilization", "averageUtilization": 50}}}]}})",
        name, resource));
  };
  add_herd("owner", "app=web", "cpu");
  // This one holds the memory too, until the watcher has read that it selects other pods.
  add_herd("other", "app=other", "memory");
  Apply(Deployment{}.Manifest());
  Kubectl({"patch", "deployment/web", "--type=merge", "-p",
           absl::Substitute(
               R"({"metadata": {"labels": {"snug.dev/mode": "in-place"}, "ownerReferences": [
               {"apiVersion": "example.com/v1", "kind": "Herd", "name": "owner", "uid": "$0", "controller": true}]}})",
               Get("/apis/example.com/v1", "herds/owner")["metadata"]["uid"].String())});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/511772986"));
  EXPECT_EQ(AdmittedSize(), "1/511772986");

  Kubectl({"delete", "hpa", "owner"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("296m/511772986"));
}

TEST_F(EvictionTest, TheWebhookDeniesAnInvalidVpaAndFillsInTheMode) {
  const auto create = [&](const std::string& where, const std::string& more) {
    return cluster.client().Fetch(
        {.method = "POST",
         .path = "/apis/autoscaling.k8s.io/v1/namespaces/" + where + "/verticalpodautoscalers",
         .body =
             R"({"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": {"name": "web"},
                                       "spec": {"targetRef": {"kind": "Deployment", "name": "web"})" +
             more + "}}"});
  };
  EXPECT_THAT(
      ErrorOf(create(
          ns,
          R"(,"resourcePolicy": {"containerPolicies": [{"containerName": "*", "minAllowed": {"cpu": 2}, "maxAllowed": {"cpu": 1}}]})")),
      AllOf(HasSubstr("422"),
            HasSubstr("containerPolicies[0].maxAllowed.cpu: is below minAllowed")));
  EXPECT_EQ(Must(create(ns, ""))["spec"]["updatePolicy"]["updateMode"].Text(), "Recreate");
}

TEST_F(EvictionTest, AVpaInAnIgnoredNamespaceIsNotServed) {
  cluster.Kubectl({"create", "namespace", "ignored"});
  cluster.Kubectl({"apply", "--namespace=ignored", "-f", "-"}, Vpa().Manifest());
  Apply(Vpa().Manifest());
  ASSERT_EVENTUALLY(
      Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/web")["status"].IsObject(), true);
  EXPECT_FALSE(cluster.Get(
      "/apis/autoscaling.k8s.io/v1/namespaces/ignored/verticalpodautoscalers/web")["status"]);
}

}  // namespace
}  // namespace snug::test
