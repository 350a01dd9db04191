#pragma once

#include <functional>
#include <stop_token>

#include <absl/status/status.h>

#include "libs/rollout/cluster_budget.h"

namespace snug::runtime {

// Keeps the budget state that all replicas of the scaler share.
class BudgetStore {
 public:
  virtual ~BudgetStore() = default;

  // As it was last seen, which may lag behind an update.
  virtual rollout::ClusterBudgetState BudgetState() const = 0;
  // Edits the stored state by compare-and-swap; `edit` may be called more than once.
  virtual absl::Status Update(const std::function<void(rollout::ClusterBudgetState&)>& edit,
                              const std::stop_token& stop) = 0;
};

}  // namespace snug::runtime
