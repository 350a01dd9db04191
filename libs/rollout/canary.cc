#include "libs/rollout/canary.h"

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/rollout/record_entries.h"

namespace snug::rollout {
namespace {

// The kubelet may report a pod unready a little after it has restarted a container.
constexpr int64_t kStatusLagSeconds = 5;

// Only of what the canary has less of: a container may have been throttled all along.
std::optional<std::string> HarmInSamples(const v1::Pod& pod, const v1::Canary& canary,
                                         const PodSigns& all) {
  for (const v1::Shrink& shrink : canary.shrinks()) {
    const auto signs = all.find(shrink.name());
    if (signs == all.end()) continue;
    const Size from = SizeOf(shrink.from(), Resource::kCpu);
    const Size to = SizeOf(shrink.to(), Resource::kCpu);
    const std::string where = " in " + pod.meta().name();
    if (to.limit < from.limit && signs->second.IsThrottled()) return "throttling" + where;
    if (to.request < from.request && signs->second.IsWaitingForCpu()) return "CPU pressure" + where;
    if (SizeOf(shrink.to(), Resource::kMemory).limit <
            SizeOf(shrink.from(), Resource::kMemory).limit &&
        signs->second.oom_event >= absl::FromUnixSeconds(canary.started_unix_seconds()))
      return "an OOM kill" + where;
  }
  return std::nullopt;
}

// A lower request counts too, as a node that runs out of memory then picks the container sooner.
bool ShrinksMemoryOf(const v1::Container& container, const v1::Canary& canary) {
  const v1::Shrink* shrink = FindNamed(canary.shrinks(), container.name());
  return shrink != nullptr && IsSmaller(SizeOf(shrink->to(), Resource::kMemory),
                                        SizeOf(shrink->from(), Resource::kMemory));
}

bool WasKilledDuring(const v1::Canary& canary, const v1::Container& container) {
  return IsLongLived(container) &&
         container.oom_kill().killed_unix_seconds() >= canary.started_unix_seconds();
}

// A kill that the shrink did not cause explains why the pod is not ready, until the container has
// had time to start again.
bool IsRecoveringFromAKill(const v1::Pod& pod, const v1::Canary& canary, const Observed& observed) {
  return absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    const int64_t running = container.running_unix_seconds();
    const int64_t restarted = std::max(running, container.oom_kill().killed_unix_seconds());
    return WasKilledDuring(canary, container) && !ShrinksMemoryOf(container, canary) &&
           (running == 0 || planner::Since(restarted, observed.now) <
                                FromProto(observed.settings().start_timeout()));
  });
}

// What has gone wrong since the canary began, in a pod that has its size.
std::optional<std::string> HarmTo(const v1::Pod& pod, const v1::Canary& canary,
                                  const PodSigns& signs, const Observed& observed) {
  if (std::optional<std::string> harm = HarmInSamples(pod, canary, signs)) return harm;
  const int64_t started = canary.started_unix_seconds();
  bool all_ran_before = true;
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container)) continue;
    const bool killed = WasKilledDuring(canary, container);
    if (killed && ShrinksMemoryOf(container, canary)) return "an OOM kill in " + pod.meta().name();
    if (!killed && container.crashed_unix_seconds() >= started)
      return "a crash loop in " + pod.meta().name();
    all_ran_before =
        all_ran_before && container.running_unix_seconds() != 0 &&
        container.running_unix_seconds() + kStatusLagSeconds < pod.ready_unix_seconds();
  }
  if (!IsUnready(pod) || IsRecoveringFromAKill(pod, canary, observed)) return std::nullopt;
  // A pod that is starting has no readiness to lose.
  const bool lost = (canary.stays_ready() && canary.pod_uid() == pod.meta().uid()) ||
                    (all_ran_before && pod.ready_unix_seconds() >= started);
  if (lost) return "lost readiness in " + pod.meta().name();
  return std::nullopt;
}

// A pod that is killed at any size says nothing against a smaller one.
bool IsKilledAtAnySize(const v1::Pod& pod, const v1::SizingRecord& record) {
  return absl::c_any_of(record.rescues(), [&](const v1::Rescue& rescue) {
    return rescue.pod_uid() == pod.meta().uid() && rescue.gave_up_unix_seconds() != 0;
  });
}

void Rollback(const std::string& why, absl::Time now, RecordUpdate& update) {
  for (const v1::Shrink& shrink : update.record.canary().shrinks()) {
    v1::Rollback& rollback = Named(*update.record.mutable_rollbacks(), shrink.name());
    rollback.set_why(why);
    rollback.set_pod_group(update.record.canary().pod_group());
    rollback.set_rolled_back_unix_seconds(absl::ToUnixSeconds(now));
    for (const Resource resource : kResources) {
      Size from = SizeOf(shrink.from(), resource);
      // A limit that stayed may be that pod's alone.
      if (from.limit <= SizeOf(shrink.to(), resource).limit) from.limit.reset();
      RaiseTo(*rollback.mutable_least(), resource, from);
    }
  }
  update.record.clear_canary();
  update.rolled_back = true;
}

bool RunsWell(const v1::Pod& pod) {
  const auto allocated = [](const v1::Container& container) {
    return container.allocated().empty() || absl::c_all_of(kResources, [&](Resource resource) {
             return Find(container.allocated(), NameOf(resource)) ==
                    SizeOf(container.resources(), resource).request;
           });
  };
  return pod.ready() && !pod.meta().deleting() && !planner::IsResizing(pod) &&
         absl::c_all_of(pod.containers(), allocated);
}

bool HasFirstPod(const Observed& observed, const v1::Canary& canary) {
  return absl::c_any_of(observed.pods, [&](const ObservedPod& each) {
    return each.pod->meta().uid() == canary.pod_uid() && !each.pod->meta().deleting();
  });
}

}  // namespace

void JudgeCanary(const Observed& observed, RecordUpdate& update) {
  const v1::Settings& settings = observed.settings();
  const absl::Time now = observed.now;
  if (!update.record.has_canary()) return;
  v1::Canary& canary = *update.record.mutable_canary();
  bool holds = false;
  std::optional<std::string> unready;
  for (const ObservedPod& each : observed.pods) {
    const auto& pod = each.pod;
    if (!planner::HasTriedSize(planner::WithWakingSizes(*pod), canary)) continue;
    if (const auto harm = HarmTo(*pod, canary, each.signs, observed);
        harm && !IsKilledAtAnySize(*pod, update.record))
      return Rollback(*harm, now, update);
    holds = holds || RunsWell(*pod);
    if (IsUnready(*pod) && !IsRecoveringFromAKill(*pod, canary, observed))
      unready = pod->meta().name();
  }
  if (canary.passed_unix_seconds() != 0) {
    if (planner::Since(canary.passed_unix_seconds(), now) >= FromProto(settings.blame_window()))
      update.record.clear_canary();
  } else if (!holds) {
    canary.clear_watched_unix_seconds();
    const bool timed_out = planner::Since(canary.started_unix_seconds(), now) >=
                           FromProto(settings.canary_window()) + FromProto(settings.blame_window());
    if (timed_out && unready) return Rollback(*unready + " never getting ready", now, update);
    if (timed_out || (canary.stays_ready() && !HasFirstPod(observed, canary)))
      update.record.clear_canary();
  } else if (canary.watched_unix_seconds() == 0) {
    canary.set_watched_unix_seconds(absl::ToUnixSeconds(now));
  } else if (planner::Since(canary.watched_unix_seconds(), now) >=
             FromProto(settings.canary_window())) {
    canary.set_passed_unix_seconds(absl::ToUnixSeconds(now));
  }
}

}  // namespace snug::rollout
