#include "simulation/harm.h"

#include <array>

#include <absl/strings/str_format.h>

namespace snug::simulation {
namespace {

using Kind = Harm::Kind;

// docs/simulate.md states these.
constexpr double kNotableShareOfDemand = 0.01;
constexpr double kNotablyMore = 1.05;
constexpr double kNotablePodHours = 0.25;

}  // namespace

const char* NameOf(Kind kind) {
  constexpr std::array kNames{"OOMKills", "FailedStarts", "Throttling",    "Replicas",
                              "Pending",  "Unserved",     "CPUContention", "MemoryPressure"};
  return kNames.at(static_cast<size_t>(kind));
}

std::vector<Harm> HarmsOf(const Workload& workload, const Totals& changed,
                          const Totals& unchanged) {
  std::vector<Harm> harms;
  const auto count = [&](Kind kind, int64_t Totals::* field, const char* noun) {
    // One that never ran has nothing to lose.
    if (unchanged.started_pod_hours == 0 && unchanged.pending_pod_hours > 0) return;
    if (changed.*field <= unchanged.*field) return;
    harms.push_back({kind, absl::StrFormat("%d %s%s instead of %d", changed.*field, noun,
                                           changed.*field == 1 ? "" : "s", unchanged.*field)});
  };
  // Demand that found no pod before, and is throttled now, is no worse off.
  const auto lost = [](const Totals& each) {
    return each.ShareOfDemand(each.throttled_core_hours + each.unserved_core_hours);
  };
  const bool loses_more = lost(changed) > lost(unchanged) + (kNotableShareOfDemand / 2);
  const auto share = [&](Kind kind, double Totals::* field, const char* what) {
    const double now = changed.ShareOfDemand(changed.*field);
    const double before = unchanged.ShareOfDemand(unchanged.*field);
    if (now <= before + kNotableShareOfDemand) return;
    harms.push_back({kind, absl::StrFormat("%.1f%% of its CPU demand %s instead of %.1f%%",
                                           100 * now, what, 100 * before)});
  };
  const auto hours = [&](Kind kind, double Totals::* field, const char* what) {
    if (changed.*field <= unchanged.*field + kNotablePodHours) return;
    harms.push_back({kind, absl::StrFormat("%.1f pod-hours %s instead of %.1f", changed.*field,
                                           what, unchanged.*field)});
  };

  count(Kind::kOomKills, &Totals::oom_kills, "OOM kill");
  count(Kind::kFailedStarts, &Totals::failed_starts, "failed start");
  if (loses_more) {
    share(Kind::kThrottling, &Totals::throttled_core_hours, "throttled");
    share(Kind::kUnserved, &Totals::unserved_core_hours, "with no pod ready");
  }
  // An HPA rightly adds pods for demand that a limit, or pods that were Pending, used to hide from
  // it.
  const bool was_held_back =
      lost(changed) < lost(unchanged) - (kNotableShareOfDemand / 2) ||
      changed.pending_pod_hours < unchanged.pending_pod_hours - kNotablePodHours;
  if (workload.hpa && !was_held_back &&
      changed.pod_hours > (unchanged.pod_hours * kNotablyMore) + kNotablePodHours) {
    harms.push_back(
        {Kind::kReplicas, absl::StrFormat("more replicas: %.0f pod-hours instead of %.0f",
                                          changed.pod_hours, unchanged.pod_hours)});
  }
  hours(Kind::kPending, &Totals::pending_pod_hours, "Pending or refused");
  share(Kind::kCpuContention, &Totals::contended_core_hours, "waiting on a busy node");
  hours(Kind::kMemoryPressure, &Totals::memory_pressure_pod_hours,
        "above its request on a node out of memory");
  return harms;
}

}  // namespace snug::simulation
