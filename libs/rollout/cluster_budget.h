#pragma once

#include <map>
#include <string>

#include <absl/time/time.h>

#include "snug/v1/settings.pb.h"

namespace snug::rollout {

// What all replicas of the scaler count together. Workloads are named "namespace/record".
struct ClusterBudgetState {
  // When the restarts so far will have been paid for.
  absl::Time paid_until = absl::UnixEpoch();
  // Workloads with a pod that has yet to be back, and when each had its latest permit.
  std::map<std::string, absl::Time> recovering;
  // Workloads with a shrink that was rolled back, and when.
  std::map<std::string, absl::Time> undone;
  absl::Time shrinking_stopped_until = absl::UnixEpoch();

  friend bool operator==(const ClusterBudgetState&, const ClusterBudgetState&) = default;
};

// Returns false, and leaves the state alone, if the restart has to wait.
bool SpendRestart(ClusterBudgetState& state, const v1::Settings& settings,
                  const std::string& workload, absl::Time now);

// Rollbacks in too many workloads within an hour stop all shrinking for six.
void CountRollback(ClusterBudgetState& state, const v1::Settings& settings,
                   const std::string& workload, absl::Time now);

}  // namespace snug::rollout
