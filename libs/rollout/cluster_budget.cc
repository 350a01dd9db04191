#include "libs/rollout/cluster_budget.h"

#include <algorithm>
#include <set>

#include "libs/rollout/restart_permits.h"

namespace snug::rollout {
namespace {

using Times = std::map<std::string, absl::Time>;

constexpr absl::Duration kRollbackWindow = absl::Hours(1);
constexpr absl::Duration kShrinkingStop = absl::Hours(6);
constexpr absl::Duration kSlowRecovery = absl::Minutes(2);
// The state must fit in an annotation, however large the burst is.
constexpr int64_t kMostListed = 500;

std::string NamespaceOf(const std::string& workload) {
  return workload.substr(0, workload.find('/'));
}

int64_t CountIn(const Times& workloads, const std::string& ns) {
  return std::ranges::count_if(workloads,
                               [&](const auto& each) { return NamespaceOf(each.first) == ns; });
}

Times Within(absl::Duration span, Times times, absl::Time now) {
  std::erase_if(times, [&](const auto& entry) { return now - entry.second >= span; });
  return times;
}

bool HasPlace(Times recovering, const v1::Settings& settings, const ObjectKey& workload) {
  const bool keeps_its_own = recovering.erase(workload.ToString()) > 0;
  const int64_t free = settings.max_recovering_workloads() - std::ssize(recovering);
  return (keeps_its_own ? 0 : CountIn(recovering, workload.ns)) < free;
}

absl::Duration PriceOfRestart(const v1::Settings& settings) {
  return absl::Seconds(1) / settings.restarts_per_second();
}

bool Pay(ClusterBudgetState& state, const v1::Settings& settings, const std::string& ns,
         absl::Time now) {
  if (settings.restarts_per_second() <= 0) return true;
  const absl::Duration price = PriceOfRestart(settings);
  state.paid_until = std::max(state.paid_until, now);
  const int64_t owed = absl::Ceil(state.paid_until - now, price) / price;
  const int64_t listed = std::min({owed, std::ssize(state.unpaid), kMostListed});
  state.unpaid.erase(state.unpaid.begin(), state.unpaid.end() - listed);
  if (std::ranges::count(state.unpaid, ns) >= settings.restart_burst() - owed) return false;
  state.paid_until += price;
  state.unpaid.push_back(ns);
  return true;
}

}  // namespace

bool SpendRestart(ClusterBudgetState& state, const v1::Settings& settings,
                  const ObjectKey& workload, absl::Time now) {
  ClusterBudgetState next = state;
  next.recovering = Within(kPermitLifetime, state.recovering, now);
  if (!HasPlace(next.recovering, settings, workload) || !Pay(next, settings, workload.ns, now))
    return false;
  next.recovering[workload.ToString()] = now;
  state = std::move(next);
  return true;
}

void RefundRestart(ClusterBudgetState& state, const v1::Settings& settings,
                   const ObjectKey& workload, bool was_recovering) {
  if (!was_recovering) state.recovering.erase(workload.ToString());
  const auto latest = std::ranges::find(state.unpaid.rbegin(), state.unpaid.rend(), workload.ns);
  if (latest == state.unpaid.rend() || settings.restarts_per_second() <= 0) return;
  state.unpaid.erase(std::next(latest).base());
  state.paid_until -= PriceOfRestart(settings);
}

bool WaitsForSlowRecovery(const ClusterBudgetState& state, const v1::Settings& settings,
                          const ObjectKey& workload, absl::Time now) {
  const Times recovering = Within(kPermitLifetime, state.recovering, now);
  return !HasPlace(recovering, settings, workload) &&
         Within(kSlowRecovery, recovering, now).size() < recovering.size();
}

void CountRollback(ClusterBudgetState& state, const v1::Settings& settings,
                   const ObjectKey& workload, absl::Time now) {
  state.shrinking_stopped_in = Within(absl::ZeroDuration(), state.shrinking_stopped_in, now);
  state.undone = Within(kRollbackWindow, state.undone, now);
  const std::string name = workload.ToString();
  state.undone[name] = now;
  if (CountIn(state.undone, workload.ns) >= settings.max_rollbacks()) {
    state.shrinking_stopped_in[workload.ns] = now + kShrinkingStop;
    // The latest stays, so that the namespace still counts as one.
    std::erase_if(state.undone, [&](const auto& entry) {
      return entry.first != name && NamespaceOf(entry.first) == workload.ns;
    });
  }

  std::set<std::string> namespaces;
  for (const auto& entry : state.undone) namespaces.insert(NamespaceOf(entry.first));
  if (std::ssize(namespaces) < std::max<int64_t>(settings.max_rollbacks(), 2)) return;
  state.shrinking_stopped_until = now + kShrinkingStop;
  state.undone.clear();
  // Lifting the cluster's stop then lifts all.
  state.shrinking_stopped_in.clear();
}

}  // namespace snug::rollout
