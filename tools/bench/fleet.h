#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "libs/apis/kinds.h"
#include "libs/resources/resource_list.h"

// The objects of a benchmark, and their usage. They depend on nothing but the fleet's size.
namespace snug::bench {

inline constexpr int64_t kReplicas = 5;

// A Deployment with its ReplicaSet and its VPA.
struct Workload {
  ObjectKey key;
  int64_t replicas = kReplicas;
  // False if its VPA names a recommender that does not run.
  bool gets_advice = true;
  // Its pods are created with zeropod's label for sleep.
  bool asleep = false;

  // A pod that replaces another has a higher serial number.
  ObjectKey PodKey(int64_t serial) const;
};

struct Fleet {
  int64_t pods = 10'000;
  int64_t namespaces = 100;

  int64_t workloads() const { return pods / kReplicas; }
  // 30 pods each, as in the largest cluster that Kubernetes supports.
  int64_t nodes() const { return (pods / 30) + 1; }
  std::string NamespaceOf(int64_t workload) const;
  // Indexes beyond the fleet's own give further workloads.
  Workload WorkloadAt(int64_t index) const;
  std::string NodeOf(const ObjectKey& pod) const;
};

// Calls `add` for the Deployment, the ReplicaSet and the VPA.
using AddObject = std::function<void(const apis::Kind&, const nlohmann::json&)>;
void ForEachObjectOf(const Workload& workload, const AddObject& add);

// As its ReplicaSet would create it: on no node, and smaller than its use.
nlohmann::json NewPod(const Workload& workload, int64_t serial);
// On a node, and with room to spare, so that neither system under test has a reason to resize it.
nlohmann::json SettledPod(const Fleet& fleet, const Workload& workload, int64_t serial);
// A VPA's status that asks for more than a settled pod has.
nlohmann::json LargerAdvice();

// By container. It varies between workloads, pods and polls.
std::map<std::string, ResourceList> UsageOf(const ObjectKey& pod, int64_t poll);

}  // namespace snug::bench
