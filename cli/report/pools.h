#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/report/report.h"
#include "libs/resources/selector.h"

namespace snug::cli {

inline constexpr apis::Kind kPersistentVolume{"v1", "PersistentVolume", "persistentvolumes"};

// What decides whether a pod can leave its node, and Snug's own messages leave out. No I/O.
class NodePools {
 public:
  // Takes pods, workloads, nodes, namespaces, PersistentVolumes and PodDisruptionBudgets, and
  // ignores the rest.
  void Add(const apis::Kind& kind, Json object);

  // The snapshot must have the pods of all namespaces.
  std::vector<PoolRow> Rows(const ClusterSnapshot& snapshot,
                            const std::vector<WorkloadRow>& workloads, absl::Time now) const;

 private:
  struct PodFacts {
    savings::PodNeeds needs;
    bool is_safe_to_evict = false;
    bool has_local_storage = false;
  };
  struct Budget {
    std::string name;
    Selector selector;
    bool allows_disruption = false;
  };

  void AddBudget(const ObjectKey& key, Json object);
  std::string WhyStays(const v1::Pod& pod, const PodFacts& facts) const;
  std::string WhyNotEvicted(const v1::Pod& pod, const PodFacts& facts) const;
  savings::PlacedPod Placed(const v1::Pod& pod) const;

  std::map<ObjectKey, PodFacts> pods_;
  std::map<std::string, v1::ObjectMeta> namespaces_;
  // By namespace.
  std::multimap<std::string, Budget> budgets_;
  // By the claim that each is bound to.
  std::map<ObjectKey, savings::VolumeReach> volumes_;
  // The controllers whose template has a `nodeName`, each as "Kind/name".
  std::set<ObjectKey> pinned_;
  // Why a node autoscaler keeps them.
  std::map<std::string, std::string> kept_nodes_;
};

}  // namespace snug::cli
