#include "tools/worlds/extra_kills.h"

#include <algorithm>
#include <cmath>

namespace snug::worlds {
namespace {

constexpr double kCrashLoopTurnsPerHour = 4;

double KillsPerReplica(const simulation::WorkloadOutcome& outcome) {
  double kills = 0;
  for (const simulation::Point& point : outcome.timeline)
    kills += static_cast<double>(point.oom_kills) / std::max(point.pods, 1.0);
  return kills;
}

}  // namespace

std::string CauseOfExtraKills(const simulation::Workload& workload,
                              const simulation::WorkloadOutcome& changed,
                              const simulation::WorkloadOutcome& unchanged) {
  const simulation::Totals& after = changed.totals;
  const simulation::Totals& before = unchanged.totals;
  const int64_t extra = after.oom_kills - before.oom_kills;
  const double cut_short = before.leaks_cut_short - after.leaks_cut_short;
  // Each replica's kill may then also come just before the end, and not just after it.
  const double moved = std::max(before.leaks_at_end - after.leaks_at_end, 0.0);
  if (workload.behaviour.leak_bytes_per_hour > 0 && cut_short > 0 &&
      static_cast<double>(extra) <= std::ceil(cut_short + moved))
    return "a leak that drains cut short less";
  if (before.oom_kills == 0) return "";
  if (workload.hpa && KillsPerReplica(changed) <= KillsPerReplica(unchanged))
    return "more replicas";
  if (static_cast<double>(extra) <= after.back_off_turns_lost - before.back_off_turns_lost)
    return "a crash loop whose back-off new pods restart";
  const double per_hour = static_cast<double>(before.oom_kills) / before.started_pod_hours;
  if (per_hour < kCrashLoopTurnsPerHour) return "";
  if (static_cast<double>(extra) <=
      std::round(per_hour * (after.started_pod_hours - before.started_pod_hours)))
    return "a crash loop that waits less for nodes";
  return "";
}

}  // namespace snug::worlds
