#include "libs/rollout/cluster_budget.h"

#include <algorithm>
#include <utility>

#include "libs/rollout/restart_permits.h"

namespace snug::rollout {

bool ClusterBudget::Spend(ClusterBudgetState& budget_state, const std::string& workload,
                          absl::Time now) const {
  ClusterBudgetState next = budget_state;
  std::erase_if(next.recovering,
                [&](const auto& entry) { return now - entry.second >= kPermitLifetime; });
  next.recovering[workload] = now;
  if (std::cmp_greater(next.recovering.size(), most_recovering)) return false;
  if (restarts_per_second > 0) {
    const absl::Duration price = absl::Seconds(1) / restarts_per_second;
    next.paid_until = std::max(next.paid_until, now) + price;
    if (next.paid_until > now + price * restart_burst) return false;
  }
  budget_state = std::move(next);
  return true;
}

void ClusterBudget::CountRollback(ClusterBudgetState& budget_state, const std::string& workload,
                                  absl::Time now) const {
  std::erase_if(budget_state.undone,
                [&](const auto& entry) { return now - entry.second >= rollback_window; });
  budget_state.undone[workload] = now;
  if (std::cmp_less(budget_state.undone.size(), max_rollbacks)) return;
  budget_state.shrinking_stopped_until = now + stop;
  budget_state.undone.clear();
}

}  // namespace snug::rollout
