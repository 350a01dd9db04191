#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "libs/promql/known_cluster.h"

// Which pods in a namespace's series were a workload's. No I/O.
namespace snug::promql {

struct Workload {
  std::string ns;
  std::string kind;
  std::string name;
  // May be empty, as in a reference.
  std::string group;
};

// Matches every pod that may have been the workload's: by its name, or as a sibling of a live one.
std::string CandidatePattern(const Workload& workload, const KnownCluster& cluster);

// By the pod's name, the kinds and names of the controllers that kube-state-metrics has recorded.
using RecordedOwners = std::map<std::string, std::set<std::pair<std::string, std::string>>>;

struct Attribution {
  std::vector<std::string> own;
  std::vector<std::string> others;
};

// A live pod goes by its owners, and one that is gone by its recorded owner, or else by its name.
// The error is FailedPrecondition if a pod may be this workload's or another's. To leave that pod
// out could hide the peak.
absl::StatusOr<Attribution> Attribute(const std::set<std::string>& pods, const Workload& workload,
                                      const KnownCluster& cluster, const RecordedOwners& recorded);

}  // namespace snug::promql
