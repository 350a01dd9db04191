#pragma once

#include <map>
#include <string>

#include "tools/sandbox/snapshot.h"

namespace snug::sandbox {

// Stands in for a node autoscaler in the demo.
class NodeAdder {
 public:
  // Registers simulated nodes for the pods that have found none. Returns how many.
  absl::StatusOr<int64_t> AddFor(const Snapshot& snapshot, kube::Client& client);
  // How many like that one those pods need. Each answer counts as a try for them.
  int64_t NodesWanted(const PodList& pods, const v1::Node& like, absl::Time now);

 private:
  // By UID, how often nodes were added for a pod. One may lack something that no node has.
  std::map<std::string, int> tries_;
  Instant next_;
};

}  // namespace snug::sandbox
