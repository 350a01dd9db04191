#pragma once

#include <functional>
#include <optional>

#include "libs/apis/installation.h"
#include "libs/apis/kinds.h"
#include "libs/base/mutex.h"
#include "libs/controls/budget_store.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/service.h"

namespace snug::runtime {

// What holds for the whole cluster: the pause switch and the budgets, which live in the Lease
// "<instance>-controls", and what the API server can resize. None of it crosses the bus.
// Thread-safe.
class Controls final : public BudgetStore {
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
  rollout::ClusterBudgetState BudgetState() const override;
  absl::Status Update(const std::function<void(rollout::ClusterBudgetState&)>& edit,
                      const std::stop_token& stop) override;

 private:
  void Observe(const std::optional<std::string>& lease);
  void ShowNamespaceStops(const State& before) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status ReadAbilities(const std::stop_token& stop);
  absl::Status CreateLease(const std::stop_token& stop);
  // Runs `change` under the lock, and then tells the listener if the state differs.
  void Change(const std::function<void()>& change) ABSL_LOCKS_EXCLUDED(mutex_);

  Service& service_;
  const ObjectKey key_;
  const bool keeps_lease_;
  std::function<void()> on_change_ = [] {};
  prometheus::Gauge& paused_;
  prometheus::Gauge& stopped_until_;
  Gauges& stopped_in_;
  os::Wakeup wakeup_;

  // The workers of one replica would only lose to each other.
  Mutex updating_;
  mutable Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_);
  rollout::ClusterBudgetState budget_state_ ABSL_GUARDED_BY(mutex_);
  std::optional<bool> lease_exists_ ABSL_GUARDED_BY(mutex_);
  bool knows_abilities_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace snug::runtime
