#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "libs/base/object_key.h"
#include "libs/resources/object_list.h"
#include "snug/v1/workload.pb.h"

namespace snug::promql {

// How a cluster's nodes may appear in series.
class NodeNames {
 public:
  void Add(const v1::ObjectMeta& node);

  bool empty() const { return by_alias_.empty(); }
  // The node that has this name or host name; empty if there is none.
  std::string Find(const std::string& alias) const;
  // Many scrape jobs copy a node's labels to its series.
  bool HasLabel(const std::string& name_in_series) const {
    return labels_.contains(name_in_series);
  }

 private:
  std::map<std::string, std::string> by_alias_;
  std::set<std::string> labels_;
};

// So many running pods are enough to recognise a cluster's present series.
inline constexpr size_t kWitnessPods = 100;

// What Kubernetes says now, to judge series by. As it is made, it knows nothing.
struct KnownCluster {
  // Empty if they may not be listed.
  std::shared_ptr<const NodeNames> nodes = std::make_shared<NodeNames>();
  // Gives null if there is no such pod. Unset without a cluster.
  std::function<std::shared_ptr<const v1::Pod>(const ObjectKey&)> find_pod;
  // For a workload's past, its pods. For the present, some that run.
  PodList pods;
  // For a workload's past, all in its namespace.
  ObjectList<v1::Workload> workloads;

  bool IsKnown() const { return find_pod != nullptr; }
  std::shared_ptr<const v1::Pod> LivePod(const ObjectKey& key) const {
    return IsKnown() ? find_pod(key) : nullptr;
  }
};

}  // namespace snug::promql
