#pragma once

#include <string>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"

namespace snug::cli {

// What the planner makes of some pods that fare alike, or of a pod that does not exist yet.
struct Case {
  // Such as "Pod web-0" or "A new pod".
  std::string title;
  std::vector<std::string> pods;
  // Each container's size before and after.
  std::vector<std::string> before;
  std::vector<std::string> after;
  planner::Remarks remarks;
  planner::Reason reason;
  std::string result;
  // Empty if the result is a change.
  std::string next;
};

struct Explanation {
  std::string ns;
  Name subject;
  // A topic and its lines: the autoscaler, the advice and so on.
  std::vector<std::pair<std::string, std::vector<std::string>>> facts;
  std::vector<Case> cases;
};

Explanation Explain(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now);
// `workload` is null for a pod that has none.
Explanation Explain(const v1::Pod& pod, const Workload* workload, const ClusterSnapshot& snapshot,
                    absl::Time now);

}  // namespace snug::cli
