#pragma once

#include <string>

// Manifests with defaults, so that a test spells out only what matters to it. Sizes are written
// "requests" or "requests limits", such as "250m/1Gi 1/-".
namespace snug::test {

// One container, named "app".
struct Deployment {
  std::string name = "web";
  int replicas = 1;
  std::string sizes = "1/1Gi";
  // What a simulated node reports.
  std::string usage = "237m/400Mi";
  // What a real node runs.
  std::string script = "sleep inf";
  // More fields of the pod's spec, as JSON.
  std::string pod_spec = "{}";

  std::string Manifest() const;
};

struct Vpa {
  std::string name = "web";
  std::string mode = "InPlace";
  std::string recommender = "default";
  std::string container_policy = R"({"containerName": "*"})";
  // The members of `targetRef` other than its name.
  std::string target = R"("apiVersion": "apps/v1", "kind": "Deployment")";

  std::string Manifest() const;
};

// On the CPU utilisation of the Deployment with its name. It takes pods away without a wait.
struct Hpa {
  std::string name = "web";
  int percent = 50;
  int min_replicas = 1;

  std::string Manifest() const;
};

// Bounds "app" by 200m/128Mi and 2/2Gi.
struct KatalystVpa {
  std::string name = "web";
  std::string target = "web";
  std::string strategy = "Inplace";
  std::string recommender;

  std::string Manifest() const;
};

// Named "web", for the container "app" of the Katalyst VPA "web".
std::string Recommendation(const std::string& owner_uid, const std::string& sizes);

// Scales the object "web" by the factor in the object "load". Kinds are "apiVersion/Kind".
struct SimpleAutoScaler {
  std::string name = "web";
  std::string target = "apps/v1/Deployment";
  std::string field = "spec.template.spec.containers.0.resources.requests.cpu";
  std::string source = "autoscale.scale.shikanon.com/v1alpha1/RecommendationScaleFactor";
  std::string source_field = "status.scaleFactor";

  std::string Manifest() const;
};

// Named "load", with the default desired value of 50.
std::string ScaleFactor(const std::string& query);

// An ElasticQuota named "team".
std::string Quota(const std::string& group = "scheduling.x-k8s.io", int min_cpus = 2);
// One that leaves room to grow.
inline std::string RoomyQuota() { return Quota("scheduling.x-k8s.io", 32); }
std::string LimitRange(const std::string& item);
// A pod of 1/1Gi as the Deployment "web" would create it, from a ReplicaSet that does not exist.
std::string NewPodOfWeb();

// For a VPA's status, as another recommender would write it, with both bounds at the target.
std::string AdvicePatch(const std::string& target, const std::string& container = "app");

std::string AmountsJson(const std::string& amounts);

}  // namespace snug::test
