#include "libs/rollout/cluster_budget.h"

#include <algorithm>
#include <utility>

#include "libs/rollout/restart_permits.h"

namespace snug::rollout {
namespace {

constexpr absl::Duration kRollbackWindow = absl::Hours(1);
constexpr absl::Duration kShrinkingStop = absl::Hours(6);

}  // namespace

bool SpendRestart(ClusterBudgetState& state, const v1::Settings& settings,
                  const std::string& workload, absl::Time now) {
  ClusterBudgetState next = state;
  std::erase_if(next.recovering,
                [&](const auto& entry) { return now - entry.second >= kPermitLifetime; });
  next.recovering[workload] = now;
  if (std::cmp_greater(next.recovering.size(), settings.max_recovering_workloads())) return false;
  if (settings.restarts_per_second() > 0) {
    const absl::Duration price = absl::Seconds(1) / settings.restarts_per_second();
    next.paid_until = std::max(next.paid_until, now) + price;
    if (next.paid_until > now + price * settings.restart_burst()) return false;
  }
  state = std::move(next);
  return true;
}

void CountRollback(ClusterBudgetState& state, const v1::Settings& settings,
                   const std::string& workload, absl::Time now) {
  std::erase_if(state.undone,
                [&](const auto& entry) { return now - entry.second >= kRollbackWindow; });
  state.undone[workload] = now;
  if (std::cmp_less(state.undone.size(), settings.max_rollbacks())) return;
  state.shrinking_stopped_until = now + kShrinkingStop;
  state.undone.clear();
}

}  // namespace snug::rollout
