#include "tools/bench/fleet.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "libs/base/hash.h"
#include "libs/resources/size.h"
#include "libs/workloads/kinds.h"

namespace snug::bench {
namespace {

using nlohmann::json;
using workloads::kDeployment;
using workloads::kReplicaSet;

constexpr const char* kPodSpec = R"({
  "containers": [{
    "name": "app",
    "image": "registry.example.com/shop/service:4.18.2",
    "args": ["--port=8080", "--config=/etc/app/config.yaml"],
    "ports": [{"name": "http", "containerPort": 8080}],
    "env": [{"name": "LOG_LEVEL", "value": "info"},
            {"name": "DATABASE_URL", "value": "postgres://db.shop.svc:5432/shop"},
            {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
    "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
    "volumeMounts": [{"name": "config", "mountPath": "/etc/app"}],
    "resources": {"requests": {"cpu": "20m", "memory": "128Mi"},
                  "limits": {"cpu": "100m", "memory": "256Mi"}}
  }, {
    "name": "proxy",
    "image": "registry.example.com/mesh/proxy:1.27.0",
    "args": ["proxy", "sidecar", "--concurrency=2"],
    "env": [{"name": "UPSTREAM", "value": "127.0.0.1:8080"}],
    "resources": {"requests": {"cpu": "50m", "memory": "128Mi"},
                  "limits": {"cpu": "200m", "memory": "256Mi"}}
  }],
  "volumes": [{"name": "config", "configMap": {"name": "app-config"}}],
  "tolerations": [
    {"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300},
    {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}]
})";

// From 0 to 1.
template <typename... Parts>
double Chance(const Parts&... parts) {
  return static_cast<double>(StableHash(absl::StrCat(parts...)) % 1000) / 1000;
}

std::string HashOf(const Workload& workload) {
  return absl::StrFormat("%010x", StableHash(workload.key.ToString()) >> 24);
}

std::string ReplicaSetName(const Workload& workload) {
  return absl::StrCat(workload.key.name, "-", HashOf(workload));
}

// No controller manager runs, so nothing checks the UID.
json OwnedBy(const apis::Kind& kind, const std::string& name) {
  return json::array(
      {{{"apiVersion", std::string(kind.api_version)},
        {"kind", std::string(kind.name)},
        {"name", name},
        {"uid", absl::StrFormat("00000000-0000-4000-8000-%012x", StableHash(name) >> 16)},
        {"controller", true}}});
}

json Object(const apis::Kind& kind, const ObjectKey& key, json spec) {
  return {{"apiVersion", std::string(kind.api_version)},
          {"kind", std::string(kind.name)},
          {"metadata", {{"namespace", key.ns}, {"name", key.name}}},
          {"spec", std::move(spec)}};
}

json SelectorOf(const Workload& workload) {
  return {{"app.kubernetes.io/name", workload.key.name}};
}

json TemplateOf(const Workload& workload) {
  static const json kSpec = json::parse(kPodSpec);
  json labels = SelectorOf(workload);
  labels.update({{"app.kubernetes.io/part-of", workload.key.ns},
                 {"app.kubernetes.io/version", "4.18.2"},
                 {"pod-template-hash", HashOf(workload)}});
  const json annotations = {{"prometheus.io/scrape", "true"}, {"prometheus.io/port", "8080"}};
  return {{"metadata", {{"labels", labels}, {"annotations", annotations}}}, {"spec", kSpec}};
}

}  // namespace

ObjectKey Workload::PodKey(int64_t serial) const {
  return {.ns = key.ns, .name = absl::StrFormat("%s-%05x", ReplicaSetName(*this), serial)};
}

std::string Fleet::NamespaceOf(int64_t workload) const {
  return absl::StrFormat("team-%03d", workload % namespaces);
}

Workload Fleet::WorkloadAt(int64_t index) const {
  constexpr std::array kNames{"catalog", "checkout-api", "payments", "search-indexer", "web"};
  const auto name = static_cast<size_t>(index / namespaces) % kNames.size();
  return {.key = {.ns = NamespaceOf(index), .name = absl::StrCat(kNames.at(name), "-", index)}};
}

std::string Fleet::NodeOf(const ObjectKey& pod) const {
  return absl::StrCat("simulated-", StableHash(pod.ToString()) % static_cast<uint64_t>(nodes()));
}

void ForEachObjectOf(const Workload& workload, const AddObject& add) {
  json spec = {{"replicas", workload.replicas},
               {"selector", {{"matchLabels", SelectorOf(workload)}}},
               {"template", TemplateOf(workload)}};
  add(kDeployment, Object(kDeployment, workload.key, spec));

  spec["selector"]["matchLabels"]["pod-template-hash"] = HashOf(workload);
  json set = Object(kReplicaSet, {.ns = workload.key.ns, .name = ReplicaSetName(workload)}, spec);
  set["metadata"]["ownerReferences"] = OwnedBy(kDeployment, workload.key.name);
  add(kReplicaSet, set);

  // The one mode in which upstream resizes in place with its default flags.
  spec = {{"targetRef",
           {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", workload.key.name}}},
          {"updatePolicy", {{"updateMode", "InPlaceOrRecreate"}, {"minReplicas", 1}}}};
  if (!workload.gets_advice) spec["recommenders"].push_back({{"name", "nobody"}});
  add(apis::kVerticalPodAutoscaler, Object(apis::kVerticalPodAutoscaler, workload.key, spec));
}

json NewPod(const Workload& workload, int64_t serial) {
  json from = TemplateOf(workload);
  json pod = Object(apis::kPod, workload.PodKey(serial), std::move(from["spec"]));
  pod["metadata"].update(from["metadata"]);
  pod["metadata"]["ownerReferences"] = OwnedBy(kReplicaSet, ReplicaSetName(workload));
  if (workload.asleep) pod["metadata"]["labels"]["status.zeropod.ctrox.dev/app"] = "SCALED_DOWN";
  return pod;
}

json SettledPod(const Fleet& fleet, const Workload& workload, int64_t serial) {
  json pod = NewPod(workload, serial);
  pod["spec"]["nodeName"] = fleet.NodeOf(workload.PodKey(serial));
  pod["spec"]["containers"][0]["resources"] = {{"requests", {{"cpu", "200m"}, {"memory", "512Mi"}}},
                                               {"limits", {{"cpu", "1"}, {"memory", "1Gi"}}}};
  return pod;
}

json LargerAdvice() {
  const json size = {{"cpu", "300m"}, {"memory", "768Mi"}};
  const json advice = {{"containerName", "app"},
                       {"target", size},
                       {"lowerBound", size},
                       {"upperBound", size},
                       {"uncappedTarget", size}};
  const json provided = {{"type", "RecommendationProvided"}, {"status", "True"}};
  return {{"recommendation", {{"containerRecommendations", json::array({advice})}}},
          {"conditions", json::array({provided})}};
}

std::map<std::string, ResourceList> UsageOf(const ObjectKey& pod, int64_t poll) {
  const double weight = 1 + Chance(pod.name.substr(0, pod.name.rfind('-')));
  const double cpu = weight * (0.8 + (0.4 * Chance(pod.name, "/cpu/", poll)));
  const double memory =
      weight * (0.95 + (0.08 * Chance(pod.name)) + (0.02 * Chance(pod.name, "/memory/", poll)));
  const auto use = [&](double millicores, double mebibytes) {
    return ResourceList{
        {"cpu", FromAmount(Resource::kCpu, static_cast<int64_t>(millicores * cpu))},
        {"memory",
         FromAmount(Resource::kMemory, static_cast<int64_t>(mebibytes * memory * 1024) * 1024)}};
  };
  return {{"app", use(50, 160)}, {"proxy", use(8, 30)}};
}

}  // namespace snug::bench
