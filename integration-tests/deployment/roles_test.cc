// Tries each line of docs/security.md as the account that it is about.

#include <absl/strings/match.h>
#include <absl/strings/substitute.h>

#include "integration-tests/deployment/checkout.h"

namespace snug::test {
namespace {

constexpr const char* kObjects = R"(
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: shop}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: shop}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}}, spec: {
  serviceAccountName: app, schedulingGates: [{name: example.com/never}],
  containers: [{name: app, image: web, resources: {requests: {cpu: 1}}}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {
  replicas: 0, selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}, spec: {
    initContainers: [{name: setup, image: web}], containers: [{name: app, image: web}]}}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: kube-system}, spec: {
  selector: {matchLabels: {app: agent}}, template: {metadata: {labels: {app: agent}}, spec: {
    nodeSelector: {pool: none}, containers: [{name: app, image: agent}]}}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: web, namespace: shop}, spec: {
  suspend: true, schedule: "@daily", jobTemplate: {spec: {template: {spec: {
    restartPolicy: Never, containers: [{name: app, image: web}]}}}}}}
---
{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: theirs, namespace: shop},
  spec: {targetRef: {kind: Deployment, name: web}}}
---
{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, spec: {targetRef: {kind: CronJob, name: web}},
  metadata: {name: enrolled, namespace: shop, labels: {snug.dev/enrolled: "true"}}}
---
{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: ElasticQuota, metadata: {name: team, namespace: shop}, spec: {max: {cpu: 1}}}
---
{apiVersion: autoscale.scale.shikanon.com/v1alpha1, kind: RecommendationScaleFactor,
  metadata: {name: load, namespace: shop}, spec: {query: up}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease,
  metadata: {name: snug-controls, namespace: snug-system, annotations: {snug.dev/paused: "true"}}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease,
  metadata: {name: snug-watcher-claims, namespace: snug-system, labels: {snug.dev/service: watcher}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant, namespace: shop},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit},
  subjects: [{kind: ServiceAccount, name: app, namespace: shop}]}
)";

constexpr const char* kPod = "/api/v1/namespaces/shop/pods/web";
constexpr const char* kDeployment = "/apis/apps/v1/namespaces/shop/deployments/web";
constexpr const char* kDaemonSet = "/apis/apps/v1/namespaces/kube-system/daemonsets/agent";
constexpr const char* kCronJob = "/apis/batch/v1/namespaces/shop/cronjobs/web";
constexpr const char* kVpas = "/apis/autoscaling.k8s.io/v1/namespaces/shop/verticalpodautoscalers";
constexpr const char* kLeases = "/apis/coordination.k8s.io/v1/namespaces/snug-system/leases";
constexpr const char* kSecrets = "/api/v1/namespaces/snug-system/secrets";
constexpr const char* kByRole = "cannot ";

std::string Annotation(const std::string& key, const std::string& value = R"("x")") {
  return absl::Substitute(R"({"metadata": {"annotations": {"$0": $1}}})", key, value);
}

std::string Operation(const std::string& op, const std::string& path,
                      const std::string& value = "null") {
  return absl::Substitute(R"([{"op": "$0", "path": "$1", "value": $2}])", op, path, value);
}

class RolesTest : public ClusterTest {
 protected:
  RolesTest() : ClusterTest({.without_snug = true}) {}

  void SetUp() override {
    if (!cluster.Kubectl({"get", "namespace/shop", "--ignore-not-found"}).empty()) return;
    cluster.Kubectl({"apply", "--kustomize", Build().Share("kustomize/crds")});
    cluster.Kubectl({"wait", "--for=condition=Established", "crd", "--all"});
    cluster.Kubectl({"apply", "--kustomize", Overlay("external")});
    cluster.Kubectl({"apply", "-f", "-"}, kObjects);
  }

  void As(const std::string& account, const std::string& in = "snug-system") {
    kube::Config config = Must(kube::LoadConfig({.kubeconfig_flag = cluster.dir() / "kubeconfig"}));
    config.token = {.inline_value = cluster.Kubectl({"create", "token", account, "-n", in})};
    client_ = Must(kube::Client::Create(config, account, registry_));
  }

  // Both wait, as a new role or policy takes a moment to count. Each write is a dry run.
  void May(const std::string& method, const std::string& path, const std::string& body = "") {
    ASSERT_EVENTUALLY(Try(method, path, body), "") << ": " << method << " " << path << " " << body;
  }
  void MayNot(const std::string& why, const std::string& method, const std::string& path,
              const std::string& body = "") {
    ASSERT_EVENTUALLY(Try(method, path, body), testing::HasSubstr(why))
        << ": " << method << " " << path << " " << body;
  }

 private:
  std::string Try(const std::string& method, const std::string& path, const std::string& body) {
    kube::Call call{.method = method, .path = path, .body = body};
    if (method != "GET") call.path += "?dryRun=All";
    if (method == "PATCH")
      call.content_type = absl::StartsWith(body, "[") ? kube::kJsonPatch : kube::kMergePatch;
    return ErrorOf(client_->Send(call));
  }

  Registry registry_;
  std::unique_ptr<kube::Client> client_;
};

TEST_F(RolesTest, TheScalerSizesAndEvictsPodsAndChangesNothingElseOfThem) {
  As("snug-scaler");
  const auto refuses = [&](const std::string& field, const std::string& patch) {
    MayNot("Snug may not change " + field, "PATCH", kPod, patch);
  };
  refuses("spec.containers", Operation("add", "/spec/containers/0/image", R"("other")"));
  refuses("spec.schedulingGates", Operation("remove", "/spec/schedulingGates"));
  refuses("metadata.labels.app", Operation("remove", "/metadata/labels"));
  refuses("metadata.finalizers", Operation("add", "/metadata/finalizers", R"(["example.com/x"])"));
  refuses("metadata.annotations.snug.dev/paused", Annotation("snug.dev/paused"));
  May("PATCH", kPod, Annotation("snug.dev/original-resources"));
  May("PATCH", kPod, R"({"metadata": {"labels": {"status.zeropod.ctrox.dev/app": "RUNNING"}}})");
  May("PATCH", kPod, Operation("add", "/spec/containers/0/image", R"("dry-run.invalid/snug")"));
  May("PATCH", absl::StrCat(kPod, "/resize"),
      Operation("add", "/spec/containers/0/resources/requests/cpu", "2"));
  May("POST", absl::StrCat(kPod, "/eviction"),
      R"({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "web"}})");
  May("GET", kPod);
  MayNot(kByRole, "DELETE", kPod);
  MayNot(kByRole, "POST", "/api/v1/namespaces/shop/pods", "{}");
}

TEST_F(RolesTest, TheScalerChangesOnlyTheReplicasAndResourcesOfAWorkload) {
  As("snug-scaler");
  for (const auto& [path, pod] :
       {std::pair<std::string, std::string>(kDeployment, "/spec/template"),
        {kDaemonSet, "/spec/template"},
        {kCronJob, "/spec/jobTemplate/spec/template"}}) {
    for (const auto& [field, value] :
         {std::pair("/spec/containers/0/image", R"("other")"),
          {"/spec/containers/0/command", R"(["sh"])"},
          {"/spec/containers/-", R"({"name": "more", "image": "other"})"},
          {"/spec/serviceAccountName", R"("other")"},
          {"/metadata/annotations", R"({"a": "b"})"}})
      MayNot("nothing in a pod template", "PATCH", path, Operation("add", pod + field, value));
    May("PATCH", path,
        Operation("add", pod + "/spec/containers/0/resources", R"({"limits": {"cpu": 2}})"));
  }
  May("PATCH", kDeployment, R"({"spec": {"replicas": 3}})");
  MayNot("nothing in a pod template", "PATCH", kDeployment,
         Operation("remove", "/spec/template/spec/initContainers"));
  MayNot("nothing in a pod template", "PATCH", kCronJob,
         Operation("add", "/spec/jobTemplate/spec/parallelism", "9"));
  MayNot("may not change spec.suspend", "PATCH", kCronJob, R"({"spec": {"suspend": false}})");
}

TEST_F(RolesTest, TheRecommenderAdvisesAndOwnsOnlyEnrolledVpas) {
  As("snug-recommender");
  const std::string theirs = absl::StrCat(kVpas, "/theirs");
  const std::string enrolled = absl::StrCat(kVpas, "/enrolled");
  const std::string mode = R"({"spec": {"updatePolicy": {"updateMode": "Recreate"}}})";
  const auto vpa = [](const std::string& labels) {
    return absl::Substitute(
        R"({"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler",
      "metadata": {"name": "new", "labels": $0}, "spec": {"targetRef": {"kind": "Job", "name": "new"}}})",
        labels);
  };
  MayNot("may not change spec.updatePolicy", "PATCH", theirs, mode);
  MayNot("may not change metadata.labels", "PATCH", theirs,
         R"({"metadata": {"labels": {"snug.dev/enrolled": "true"}}})");
  MayNot("of enrolled workloads", "DELETE", theirs);
  MayNot("of enrolled workloads", "POST", kVpas, vpa("{}"));
  May("PATCH", theirs + "/status", R"({"status": {"recommendation": {}}})");
  May("PATCH", enrolled, mode);
  May("DELETE", enrolled);
  May("POST", kVpas, vpa(R"({"snug.dev/enrolled": "true"})"));

  MayNot("may not change spec.template", "PATCH", kDaemonSet,
         Operation("add", "/spec/template/spec/containers/0/image", R"("other")"));
  MayNot("may not change spec.replicas", "PATCH", kDeployment, R"({"spec": {"replicas": 3}})");
  May("PATCH", kDeployment, Annotation("vpa.katalyst.kubewharf.io/name"));
  MayNot(
      "may not change spec.query", "PATCH",
      "/apis/autoscale.scale.shikanon.com/v1alpha1/namespaces/shop/recommendationscalefactors/load",
      R"({"spec": {"query": "down"}})");
  MayNot(kByRole, "PATCH", kPod, "{}");
}

TEST_F(RolesTest, TheMutatorChangesOnlyWhomTheApiServerTrusts) {
  As("snug-mutator");
  const std::string path =
      "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/snug-mutator";
  for (const auto& [field, value] : {std::pair("clientConfig", R"({"url": "https://example.com"})"),
                                     {"clientConfig/service/name", R"("other")"},
                                     {"clientConfig/service/port", "8443"},
                                     {"rules/0/resources/-", R"("secrets")"},
                                     {"failurePolicy", R"("Fail")"},
                                     {"namespaceSelector", "{}"}})
    MayNot("but its caBundle", "PATCH", path,
           Operation("add", absl::StrCat("/webhooks/0/", field), value));
  MayNot("but its caBundle", "PATCH", path, Operation("remove", "/webhooks"));
  May("PATCH", path, Operation("add", "/webhooks/0/clientConfig/caBundle", R"("eA==")"));
  May("PATCH", path, Operation("add", "/webhooks/0/clientConfig/service/path", R"("/x")"));
  MayNot(kByRole, "GET", kPod);
}

TEST_F(RolesTest, TheWatcherOnlyReadsAndTheQuotaServiceWritesOnlyAStatus) {
  As("snug-watcher");
  May("GET", "/api/v1/pods");
  May("GET", absl::StrCat(kDeployment, "/status"));
  // The wildcard lets it ask, but there is no such subresource.
  cluster.Kubectl({"create", "secret", "generic", "tenants", "-n=shop"});
  MayNot("404", "GET", "/api/v1/namespaces/shop/secrets/tenants/status");
  MayNot(kByRole, "PATCH", kPod, "{}");
  MayNot(kByRole, "PATCH", kDeployment, "{}");
  As("snug-quota");
  const std::string quota = "/apis/scheduling.x-k8s.io/v1alpha1/namespaces/shop/elasticquotas/team";
  MayNot("may not change spec.max", "PATCH", quota, R"({"spec": {"max": {"cpu": 9}}})");
  May("PATCH", quota + "/status", R"({"status": {"used": {"cpu": 1}}})");
  MayNot(kByRole, "GET", kPod);
}

TEST_F(RolesTest, NoServiceReadsOthersDataEndsAPauseOrPassesForAnother) {
  const auto lease = [](const std::string& name, const std::string& label) {
    return absl::Substitute(R"({"metadata": {"name": "$0", "labels": {"snug.dev/service": "$1"}}})",
                            name, label);
  };
  const std::string controls = absl::StrCat(kLeases, "/snug-controls");
  for (const std::string service : sandbox::kServices) {
    SCOPED_TRACE(service);
    As("snug-" + service);
    MayNot(kByRole, "GET", "/api/v1/namespaces/shop/configmaps/web");
    MayNot(kByRole, "GET", "/api/v1/namespaces/shop/secrets");
    MayNot(kByRole, "GET", absl::StrCat(kSecrets, "/snug-nats"));
    MayNot("forbidden", "PATCH", controls, Annotation("snug.dev/paused", "null"));
    MayNot("forbidden", "DELETE", controls);
    if (service == "mutator") continue;
    const std::string own = "snug-" + service + "-replica-1";
    MayNot("only its own Leases", "POST", kLeases, lease(own, "other"));
    MayNot("only its own Leases", "POST", kLeases, lease("snug-other-claims", service));
    May("POST", kLeases, lease(own, service));
    if (service == "watcher") continue;
    MayNot("only its own Leases", "DELETE", absl::StrCat(kLeases, "/snug-watcher-claims"));
    MayNot(
        "in its own name", "POST", "/api/v1/namespaces/shop/events",
        R"({"metadata": {"name": "x"}, "involvedObject": {"namespace": "shop"}, "source": {"component": "kubelet"}})");
  }
}

TEST_F(RolesTest, AServiceCreatesNoSecretButItsCertificate) {
  const auto secret = [](const std::string& name, const std::string& type) {
    return absl::Substitute(R"({"type": "kubernetes.io/$1", "data": {"tls.crt": "", "tls.key": ""},
      "metadata": {"name": "$0", "annotations": {"kubernetes.io/service-account.name": "snug-watcher"}}})",
                            name, type);
  };
  for (const std::string account : {"snug-scaler", "snug-mutator", "snug-nats"}) {
    As(account);
    const char* anothers = account == "snug-nats" ? "snug-scaler" : "snug-nats";
    MayNot("its own certificate", "POST", kSecrets, secret(anothers, "tls"));
    MayNot(kByRole, "GET", absl::StrCat(kSecrets, "/", anothers));
    MayNot("its own certificate", "POST", kSecrets, secret(absl::StrCat("x-", account), "tls"));
    MayNot("its own certificate", "POST", kSecrets, secret(account, "service-account-token"));
    May("POST", kSecrets, secret(account, "tls"));
  }
}

TEST_F(RolesTest, AUserWithEditEnrolsAndPausesTheirOwnAndWritesNothingOfSnugs) {
  As("app", "shop");
  May("PATCH", kDeployment, R"({"metadata": {"labels": {"snug.dev/mode": "in-place"}}})");
  May("PATCH", kPod, Annotation("snug.dev/paused"));
  for (const std::string plural : {"usagehistories", "sizinglogs", "sizingrecords"}) {
    May("GET", "/apis/snug.dev/v1alpha1/namespaces/shop/" + plural);
    MayNot(kByRole, "GET", "/apis/snug.dev/v1alpha1/namespaces/default/" + plural);
    MayNot(kByRole, "POST", "/apis/snug.dev/v1alpha1/namespaces/shop/" + plural, "{}");
  }
  MayNot(kByRole, "POST", kVpas, "{}");
  MayNot(kByRole, "POST", "/apis/scheduling.x-k8s.io/v1alpha1/namespaces/shop/elasticquotas", "{}");
  MayNot(kByRole, "PATCH", absl::StrCat(kLeases, "/snug-controls"), "{}");
}

}  // namespace
}  // namespace snug::test
