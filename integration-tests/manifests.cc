#include "integration-tests/manifests.h"

#include <absl/strings/substitute.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/testing/builders.h"

namespace snug::test {

using nlohmann::json;

std::string AmountsJson(const std::string& amounts) {
  return apis::WriteQuantities(Amounts(amounts)).dump();
}

std::string AdvicePatch(const std::string& target, const std::string& container) {
  return absl::Substitute(R"({"status":{"recommendation":{"containerRecommendations":[
      {"containerName":"$0","target":$1,"lowerBound":$1,"upperBound":$1}]}}})",
                          container, AmountsJson(target));
}

std::string Deployment::Manifest() const {
  json spec = json::parse(pod_spec);
  spec["terminationGracePeriodSeconds"] = 0;
  spec["containers"].push_back({{"name", "app"},
                                {"image", "localhost/busybox:1"},
                                {"command", json::array({"sh", "-c", script})},
                                {"resources", apis::WriteRequirements(Sizes(sizes))}});
  return absl::Substitute(
      R"({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "$0"},
      "spec": {"replicas": $1, "selector": {"matchLabels": {"app": "$0"}}, "template": {
        "metadata": {"labels": {"app": "$0"}, "annotations": {"sandbox.snug.dev/usage": $2}}, "spec": $3}}})",
      name, replicas, json(R"({"app":)" + AmountsJson(usage) + "}").dump(), spec.dump());
}

std::string Vpa::Manifest() const {
  return absl::Substitute(
      R"({"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler",
      "metadata": {"name": "$0"}, "spec": {
        "targetRef": {$4, "name": "$0"},
        "updatePolicy": {"updateMode": "$1"}, "recommenders": [{"name": "$2"}],
        "resourcePolicy": {"containerPolicies": [$3]}}})",
      name, mode, recommender, container_policy, target);
}

std::string Hpa::Manifest() const {
  return absl::Substitute(
      R"({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "$0"},
      "spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "$0"},
        "minReplicas": $2, "maxReplicas": 20, "behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}},
        "metrics": [{"type": "Resource", "resource": {"name": "cpu",
          "target": {"type": "Utilization", "averageUtilization": $1}}}]}})",
      name, percent, min_replicas);
}

std::string KatalystVpa::Manifest() const {
  return absl::Substitute(
      R"({"apiVersion": "autoscaling.katalyst.kubewharf.io/v1alpha1", "kind": "KatalystVerticalPodAutoscaler",
      "metadata": {"name": "$0"}, "spec": {
        "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "$1"},
        "updatePolicy": {"podUpdatingStrategy": "$2"},
        "resourcePolicy": {"algorithmPolicy": {"recommender": "$3"}, "containerPolicies": [{
          "containerName": "app", "controlledResources": ["cpu", "memory"],
          "minAllowed": {"cpu": "200m", "memory": "128Mi"}, "maxAllowed": {"cpu": 2, "memory": "2Gi"}}]}}})",
      name, target, strategy, recommender);
}

std::string Recommendation(const std::string& owner_uid, const std::string& sizes) {
  json entry = {{"containerName", "app"}};
  const json sides = apis::WriteRequirements(Sizes(sizes));
  for (const auto& [side, resources] : sides.items()) entry[side]["resources"] = resources;
  return absl::Substitute(R"({"apiVersion": "$0", "kind": "VerticalPodAutoscalerRecommendation",
      "metadata": {"name": "web", "ownerReferences": [
        {"apiVersion": "$0", "kind": "KatalystVerticalPodAutoscaler", "name": "web", "uid": "$1"}]},
      "spec": {"containerRecommendations": [$2]}})",
                          "autoscaling.katalyst.kubewharf.io/v1alpha1", owner_uid, entry.dump());
}

std::string SimpleAutoScaler::Manifest() const {
  const auto ref = [](const std::string& kind, const char* object) {
    const size_t slash = kind.rfind('/');
    return json{
        {"apiVersion", kind.substr(0, slash)}, {"kind", kind.substr(slash + 1)}, {"name", object}};
  };
  json factor = ref(source, "load");
  factor["field"] = source_field;
  return absl::Substitute(
      R"({"apiVersion": "autoscale.scale.shikanon.com/v1alpha1", "kind": "SimpleAutoScaler",
      "metadata": {"name": "$0"}, "spec": {"targetRef": $1, "policy": [{"name": "cpu", "type": "cpu", "field": $2,
        "update": {"maxAllowed": 10, "upscaleWindow": "1h"}, "scaleFactorObject": $3}]}})",
      name, ref(target, "web").dump(), json(field).dump(), factor.dump());
}

std::string ScaleFactor(const std::string& query) {
  return absl::Substitute(
      R"({"apiVersion": "autoscale.scale.shikanon.com/v1alpha1", "kind": "RecommendationScaleFactor",
      "metadata": {"name": "load"}, "spec": {"query": $0}})",
      json(query).dump());
}

std::string Quota(const std::string& group, int min_cpus) {
  return absl::Substitute(
      R"({"apiVersion": "$0/v1alpha1", "kind": "ElasticQuota", "metadata": {"name": "team"},
      "spec": {"min": {"cpu": $1}, "max": {"cpu": 64, "memory": "256Gi"}}})",
      group, min_cpus);
}

std::string LimitRange(const std::string& item) {
  return R"({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "rules"}, "spec": {"limits": [)" +
         item + "]}}";
}

std::string NewPodOfWeb() {
  return R"({"apiVersion": "v1", "kind": "Pod",
      "metadata": {"generateName": "web-abc-", "labels": {"app": "web", "pod-template-hash": "abc"},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-abc", "uid": "1", "controller": true}]},
      "spec": {"containers": [{"name": "app", "image": "none", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]}})";
}

}  // namespace snug::test
