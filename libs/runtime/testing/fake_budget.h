#pragma once

#include "libs/controls/budget_store.h"

namespace snug::test {

// The cluster's restart budget, without its Lease.
class FakeBudget final : public runtime::BudgetStore {
 public:
  rollout::ClusterBudgetState BudgetState() const override { return state; }
  absl::Status Update(const std::function<void(rollout::ClusterBudgetState&)>& edit,
                      const std::stop_token& /*stop*/) override {
    if (answer.ok()) edit(state);
    return answer;
  }

  rollout::ClusterBudgetState state;
  absl::Status answer;
};

}  // namespace snug::test
