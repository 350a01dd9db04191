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

  std::string Manifest() const;
};

// An ElasticQuota named "team".
std::string Quota(const std::string& group = "scheduling.x-k8s.io");
std::string LimitRange(const std::string& item);
// A pod of 1/1Gi as the Deployment "web" would create it, from a ReplicaSet that does not exist.
std::string NewPodOfWeb();

std::string AmountsJson(const std::string& amounts);

}  // namespace snug::test
