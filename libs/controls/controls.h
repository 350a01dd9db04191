#pragma once

#include <functional>
#include <optional>

#include "libs/apis/installation.h"
#include "libs/apis/kinds.h"
#include "libs/base/mutex.h"
#include "libs/os/wakeup.h"
#include "libs/rollout/cluster_budget.h"
#include "libs/runtime/service.h"

namespace snug::runtime {

// What holds for the whole cluster: the pause switch and the budgets, which live in the Lease
// "<instance>-controls", and what the API server can resize. None of it crosses the bus.
// Thread-safe.
class Controls {
 public:
  using State = apis::ClusterState;

  // With `keeps_lease`, a Lease that is missing is created.
  Controls(Service& service, bool keeps_lease);

  // Only before Run.
  void OnChange(std::function<void()> listener) { on_change_ = std::move(listener); }
  void Run(const std::stop_token& stop);
  absl::Status Readiness() const;

  // Paused until it is ready.
  State Get() const;
  rollout::ClusterBudgetState BudgetState() const;
  // Edits the stored ledger by compare-and-swap; `edit` may be called more than once.
  absl::Status Update(const std::function<void(rollout::ClusterBudgetState&)>& edit,
                      const std::stop_token& stop);

 private:
  void Observe(const std::optional<std::string>& lease);
  absl::Status ReadAbilities(const std::stop_token& stop);
  absl::Status CreateLease(const std::stop_token& stop);
  void Change(const std::function<void()>& change);

  Service& service_;
  const ObjectKey key_;
  const bool keeps_lease_;
  std::function<void()> on_change_ = [] {};
  prometheus::Gauge& paused_;
  prometheus::Gauge& stopped_until_;
  os::Wakeup wakeup_;

  mutable Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_);
  rollout::ClusterBudgetState budget_state_ ABSL_GUARDED_BY(mutex_);
  std::optional<bool> lease_exists_ ABSL_GUARDED_BY(mutex_);
  bool knows_abilities_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace snug::runtime
