#include "tools/worlds/extra_kills.h"

#include <algorithm>
#include <cmath>

namespace snug::worlds {
namespace {

constexpr double kCrashLoopTurnsPerHour = 4;
// The kubelet waits 10, 20, 40, 80 and 160 seconds before it reaches its five minutes.
constexpr int64_t kTurnsOfBackOff = 5;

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
  if (workload.behaviour.leak_bytes_per_hour > 0 &&
      static_cast<double>(extra) <= std::ceil(before.limits_drained - after.limits_drained))
    return "a leak that drains cut short less";
  if (before.oom_kills == 0) return "";
  if (workload.hpa && KillsPerReplica(changed) <= KillsPerReplica(unchanged))
    return "more replicas";
  const double per_hour = static_cast<double>(before.oom_kills) / before.started_pod_hours;
  if (per_hour < kCrashLoopTurnsPerHour) return "";
  if (extra <= kTurnsOfBackOff * (after.drains - before.drains))
    return "a crash loop whose back-off drains restart";
  if (static_cast<double>(extra) <=
      std::round(per_hour * (after.started_pod_hours - before.started_pod_hours)))
    return "a crash loop that waits less for nodes";
  return "";
}

}  // namespace snug::worlds
