#include "integration-tests/faults/scene.h"

#include <future>

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

namespace snug::test {
namespace {

std::string WithSecret(const Deployment& deployment) {
  return absl::StrReplaceAll(
      deployment.Manifest(),
      {{R"("image":)",
        absl::Substitute(R"("env": [{"name": "KEY", "value": "$0"}], "image":)", Scene::kSecret)}});
}

std::string UsagePatch(const std::string& usage) {
  return absl::Substitute(
      R"({"metadata": {"annotations": {"sandbox.snug.dev/usage": "{\"app\":$0}"}}})",
      absl::StrReplaceAll(AmountsJson(usage), {{"\"", "\\\""}}));
}

}  // namespace

std::vector<std::string> Scene::Shops() {
  return {"shop-a", "shop-b", "shop-c", "shop-d", "shop-e", "shop-f"};
}

Scene::Scene(TestCluster& cluster)
    : api_(cluster.client()),
      evicted_{EvictedWorkload(cluster.client()), EvictedWorkload(cluster.client())} {
  // The quota of "tight" is of the older group, whose CRD no fault removes.
  cluster.Kubectl(
      {"apply", "-f", Build().Share("kustomize/crds/elasticquotas.scheduling.sigs.k8s.io.yaml")});
  cluster.Kubectl({"wait", "--for=condition=Established", "crd", "--all"});
  api_.CreateNamespace(kVisitors);
  api_.CreateNamespace(kTight);
  api_.Create(apis::kElasticQuotas[1], kTight,
              absl::Substitute(
                  R"({"apiVersion": "$0", "kind": "ElasticQuota", "metadata": {"name": "team"},
          "spec": {"min": {"cpu": $1}, "max": {"cpu": $1, "memory": "64Gi"}}})",
                  apis::kElasticQuotas[1].api_version, kTightMostCpu));
  Await("Snug knows the tight quota", [&] {
    return api_.Get(apis::kElasticQuotas[1], {kTight, "team"})["status"]["used"].IsObject();
  });
  Populate();
}

void Scene::Populate() {
  for (const EvictedWorkload& workload : evicted_) workload.RestoreAdvice();
  AddAdvised(kTight, {.name = "left", .sizes = "1/256Mi"}, "InPlace", "2/256Mi");
  AddAdvised(kTight, {.name = "right", .sizes = "1/256Mi"}, "InPlace", "1/256Mi");
  std::vector<std::string> untaught;
  for (const std::string& ns : Shops()) {
    api_.CreateNamespace(ns);
    api_.Create(apis::kElasticQuotas[0], ns, RoomyQuota());
    AddAdvised(ns, {.replicas = 3, .sizes = "500m/1Gi"}, "InPlaceOrRecreate", "400m/512Mi");
    AddAdvised(ns, {.name = "steady", .replicas = 2, .sizes = "100m/512Mi"}, "Recreate",
               "100m/512Mi");
    api_.Create(apis::kVerticalPodAutoscaler, ns, Vpa{.name = Learned()}.Manifest());
    if (api_.Create(kDeployment, ns, WithSecret({.name = Learned(), .sizes = "50m/128Mi"})))
      untaught.push_back(ns);
  }
  std::vector<std::future<void>> teaching;
  teaching.reserve(untaught.size());
  for (const std::string& ns : untaught)
    teaching.push_back(std::async(std::launch::async, &Scene::TeachPeak, this, ns));
  for (std::future<void>& each : teaching) each.get();
}

void Scene::ReplaceLearnedWorkloads() {
  for (const std::string& ns : Shops()) {
    api_.Delete(apis::kVerticalPodAutoscaler, {ns, Learned()});
    api_.Delete(kDeployment, {ns, Learned()});
  }
  ++generation_;
  Populate();
}

void Scene::AddScaledWorkload() {
  const std::vector<std::string> shops = Shops();
  const size_t number = scaled_++;
  const std::string& ns = shops[number % shops.size()];
  const std::string name = absl::StrCat("scaled-", number);
  const JsonDocument earlier = api_.Get(apis::kSimpleAutoScaler, {.ns = ns});
  for (const Json scaler : earlier["items"].Items()) {
    for (const apis::Kind& kind :
         std::array<apis::Kind, 3>{apis::kSimpleAutoScaler, apis::kScaleFactor, kDeployment})
      api_.Delete(kind, KeyOfObject(scaler));
  }
  const auto renamed = [&](const std::string& manifest) {
    return absl::StrReplaceAll(manifest, {{R"("load")", '"' + name + '"'},
                                          {R"("web")", '"' + name + '"'},
                                          {R"("query")", R"("cooldown": "1h", "query")"},
                                          {R"("1h")", R"("1000h")"}});
  };
  api_.Create(
      kDeployment, ns,
      Deployment{.name = name, .replicas = 0, .sizes = absl::StrCat(kUnscaled, "/1Gi")}.Manifest());
  api_.Create(apis::kScaleFactor, ns, renamed(ScaleFactor("vector(75)")));
  api_.Create(apis::kSimpleAutoScaler, ns, renamed(SimpleAutoScaler().Manifest()));
}

void Scene::Advise(const ObjectKey& vpa, const std::string& target) const {
  api_.Patch(apis::kVerticalPodAutoscaler, vpa, AdvicePatch(target), "status");
}

void Scene::BeginEvictions(const std::string& ns) {
  evicted_.at(begun_ % 2).Begin({.ns = ns, .name = absl::StrCat("growing-", begun_)});
  ++begun_;
}

void Scene::AddAdvised(const std::string& ns, const Deployment& deployment, const std::string& mode,
                       const std::string& target) const {
  api_.Create(kDeployment, ns, WithSecret(deployment));
  if (api_.Create(apis::kVerticalPodAutoscaler, ns,
                  Vpa{.name = deployment.name, .mode = mode, .recommender = "other"}.Manifest()))
    Advise({ns, deployment.name}, target);
}

void Scene::TeachPeak(const std::string& ns) const {
  const auto use = [&](const std::string& usage) {
    const JsonDocument pods = api_.Get(apis::kPod, {.ns = ns});
    return absl::c_any_of(pods["items"].Items(), [&](Json pod) {
      if (pod["metadata"]["labels"]["app"].Text() != Learned()) return false;
      api_.Patch(apis::kPod, KeyOfObject(pod), UsagePatch(usage));
      return true;
    });
  };
  Await("the learned pod exists", [&] { return use(absl::StrCat("237m/", kMemoryPeak)); });
  Await("its peak is saved", [&] {
    const JsonDocument history = api_.Get(apis::kUsageHistory, {ns, "deployment-" + Learned()});
    return absl::c_any_of(history["spec"]["containers"].Items(), [](Json container) {
      return AmountOf(container["peak"]["memory"]) >= Must(Quantity::Parse(kMemoryPeak));
    });
  });
  use(Deployment().usage);
}

std::string VisitorPod(const std::string& name) {
  return absl::Substitute(R"({"metadata": {"name": "$0"}, "spec": {
      "schedulerName": "none", "containers": [{"name": "app", "image": "none"}]}})",
                          name);
}

}  // namespace snug::test
