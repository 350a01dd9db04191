#pragma once

#include <optional>

#include "libs/runtime/named_locks.h"
#include "services/scaler/pods/reporter.h"
#include "services/scaler/records/record_reconciler.h"

namespace snug::scaler {

// Passes evictions and restarts through the workload's budget, its PodDisruptionBudget and the
// cluster's budget, in that order. Thread-safe.
class RestartPermits {
 public:
  RestartPermits(const Context& context, RecordReconciler& records, const Reporter& reporter)
      : context_(context), records_(records), reporter_(reporter) {}

  struct Answer {
    bool go = false;
    // A restart permit is being recorded, and the pod is planned again when it is.
    bool granted = false;
    runtime::Requeue again = runtime::kSoon;
  };

  absl::StatusOr<Answer> Ask(const v1::Pod& pod, const planner::Decision& decision,
                             const planner::PlanInputs& inputs, const std::stop_token& stop);

 private:
  absl::StatusOr<Answer> Grant(const v1::Pod& pod, const planner::Decision& decision,
                               const planner::PlanInputs& inputs, const v1::RestartRound& round,
                               const std::stop_token& stop);
  bool Spend(rollout::ClusterBudgetState& budget_state, const planner::PlanInputs& inputs) const;
  absl::StatusOr<Answer> StorePermit(const v1::Pod& pod, const planner::Decision& decision,
                                     const planner::PlanInputs& inputs,
                                     const v1::RestartRound& round, const std::stop_token& stop);
  Answer Refuse(const v1::Pod& pod, const planner::Decision& decision, const std::string& why,
                const std::stop_token& stop) const;

  const Context& context_;
  RecordReconciler& records_;
  const Reporter& reporter_;
  // Two grants for one workload would both spend the cluster's budget, and only one could be
  // stored. By namespace.
  runtime::NamedLocks granting_;
};

}  // namespace snug::scaler
