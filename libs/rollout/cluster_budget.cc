#include "libs/rollout/cluster_budget.h"

#include <algorithm>
#include <utility>

#include "libs/rollout/restart_permits.h"

namespace snug::sizing {

bool ClusterBudget::Spend(ClusterLedger& ledger, const std::string& workload,
                          absl::Time now) const {
  ClusterLedger next = ledger;
  std::erase_if(next.recovering,
                [&](const auto& entry) { return now - entry.second >= kTurnLifetime; });
  next.recovering[workload] = now;
  if (std::cmp_greater(next.recovering.size(), most_recovering)) return false;
  if (restarts_per_second > 0) {
    const absl::Duration price = absl::Seconds(1) / restarts_per_second;
    next.paid_until = std::max(next.paid_until, now) + price;
    if (next.paid_until > now + price * restart_burst) return false;
  }
  ledger = std::move(next);
  return true;
}

void ClusterBudget::CountUndo(ClusterLedger& ledger, const std::string& workload,
                              absl::Time now) const {
  std::erase_if(ledger.undone,
                [&](const auto& entry) { return now - entry.second >= undo_window; });
  ledger.undone[workload] = now;
  if (std::cmp_less(ledger.undone.size(), most_undos)) return;
  ledger.shrinking_stopped_until = now + stop;
  ledger.undone.clear();
}

}  // namespace snug::sizing
