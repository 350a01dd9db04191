#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <absl/time/time.h>

namespace snug::rollout {

// What all replicas of the scaler count together. Workloads are named "namespace/record".
struct ClusterBudgetState {
  // When the restarts so far will have been paid for.
  absl::Time paid_until = absl::UnixEpoch();
  // Workloads with a pod that has yet to be back, and when each had its latest turn.
  std::map<std::string, absl::Time> recovering;
  // Workloads with a shrink that was undone, and when.
  std::map<std::string, absl::Time> undone;
  absl::Time shrinking_stopped_until = absl::UnixEpoch();

  friend bool operator==(const ClusterBudgetState&, const ClusterBudgetState&) = default;
};

struct ClusterBudget {
  // Not positive: no limit.
  double restarts_per_second = 0.2;
  int64_t restart_burst = 10;
  int64_t most_recovering = 10;

  // Undos in this many workloads within the window stop all shrinking for a while.
  int64_t max_rollbacks = 5;
  absl::Duration rollback_window = absl::Hours(1);
  absl::Duration stop = absl::Hours(6);

  // Returns false, and leaves the ledger alone, if the restart has to wait.
  bool Spend(ClusterBudgetState& budget_state, const std::string& workload, absl::Time now) const;
  void CountRollback(ClusterBudgetState& budget_state, const std::string& workload,
                     absl::Time now) const;
};

}  // namespace snug::rollout
