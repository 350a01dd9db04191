#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/base/object_key.h"
#include "snug/v1/settings.pb.h"

namespace snug::rollout {

// What all replicas of the scaler count together. Workloads are named "namespace/record".
struct ClusterBudgetState {
  // When the restarts so far will have been paid for.
  absl::Time paid_until = absl::UnixEpoch();
  // The namespace of each of those restarts, the latest last.
  std::vector<std::string> unpaid;
  // Workloads with a pod that has yet to be back, and when each had its latest permit.
  std::map<std::string, absl::Time> recovering;
  // Workloads with a shrink that was rolled back, and when.
  std::map<std::string, absl::Time> undone;
  absl::Time shrinking_stopped_until = absl::UnixEpoch();
  // The same, by namespace.
  std::map<std::string, absl::Time> shrinking_stopped_in;

  friend bool operator==(const ClusterBudgetState&, const ClusterBudgetState&) = default;
};

// Returns false, and leaves the state alone, if the restart has to wait. A namespace gets more of a
// budget only while it holds less of it than is free, so no one namespace can use it up.
bool SpendRestart(ClusterBudgetState& state, const v1::Settings& settings,
                  const ObjectKey& workload, absl::Time now);

// Gives back what was just spent on a restart that will not happen.
void RefundRestart(ClusterBudgetState& state, const v1::Settings& settings,
                   const ObjectKey& workload, bool was_recovering);

// Whether the workload waits for others, of which one is slow to get its pod back.
bool WaitsForSlowRecovery(const ClusterBudgetState& state, const v1::Settings& settings,
                          const ObjectKey& workload, absl::Time now);

// Rollbacks in too many of a namespace's workloads within an hour stop its shrinking for six.
// Rollbacks in as many namespaces stop all shrinking.
void CountRollback(ClusterBudgetState& state, const v1::Settings& settings,
                   const ObjectKey& workload, absl::Time now);

}  // namespace snug::rollout
