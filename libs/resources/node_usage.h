#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/base/object_key.h"
#include "snug/v1/pod.pb.h"

namespace snug {

// Whether the pod is bound to a node and has not finished.
bool HoldsRoom(const v1::Pod& pod);

// What the pod holds of its node. A resize that is deferred or infeasible counts at what is
// allocated.
v1::PodOnNode ShareOf(const v1::Pod& pod);

// Builds each node's usage from its pods. No I/O, and not thread-safe.
class NodeLedger {
 public:
  // Further pods of a node are summed in one entry without a name, so that it fits on the bus.
  static constexpr size_t kMostListed = 1000;

  NodeLedger() = default;
  NodeLedger(const NodeLedger&) = delete;
  NodeLedger& operator=(const NodeLedger&) = delete;

  void Put(const v1::Pod& pod);
  void Erase(const ObjectKey& pod);
  void Clear();

  bool HasChanges() const { return !changed_.empty(); }
  // The names of the nodes whose usage has changed since the last call.
  std::set<std::string> TakeChanged();
  // Nothing for a node without pods. The order of its pods depends only on their names.
  std::optional<v1::NodeUsage> UsageOf(const std::string& node) const;

 private:
  struct Share {
    // A key of `nodes_`.
    const std::string* node = nullptr;
    int64_t cpu_millicores = 0;
    int64_t memory_bytes = 0;
    int64_t template_millicores = 0;
    bool ending = false;
    bool daemon = false;

    friend bool operator==(const Share&, const Share&) = default;
  };
  // By "namespace/name".
  using Pods = std::map<std::string, Share>;

  Pods pods_;
  std::map<std::string, std::vector<const Pods::value_type*>> nodes_;
  std::set<std::string> changed_;
};

}  // namespace snug
