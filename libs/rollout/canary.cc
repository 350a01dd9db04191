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

// What has gone wrong since the canary began, in a pod that has its size.
std::optional<std::string> HarmTo(const v1::Pod& pod, const v1::Canary& canary) {
  const int64_t started = canary.started_unix_seconds();
  bool all_ran_before = true;
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container)) continue;
    if (container.oom_kill().killed_unix_seconds() >= started)
      return "an OOM kill in " + pod.meta().name();
    if (container.crashed_unix_seconds() >= started) return "a crash loop in " + pod.meta().name();
    all_ran_before =
        all_ran_before && container.running_unix_seconds() != 0 &&
        container.running_unix_seconds() + kStatusLagSeconds < pod.ready_unix_seconds();
  }
  if (pod.ready() || pod.meta().deleting() || pod.phase() != v1::POD_PHASE_RUNNING)
    return std::nullopt;
  // A pod that is starting has no readiness to lose.
  const bool lost = (canary.stays_ready() && canary.pod_uid() == pod.meta().uid()) ||
                    (all_ran_before && pod.ready_unix_seconds() >= started);
  if (lost) return "lost readiness in " + pod.meta().name();
  return std::nullopt;
}

void Rollback(const std::string& why, absl::Time now, RecordUpdate& update) {
  for (const v1::Shrink& shrink : update.record.canary().shrinks()) {
    v1::Rollback& rollback = Named(*update.record.mutable_rollbacks(), shrink.name());
    rollback.set_why(why);
    rollback.set_rolled_back_unix_seconds(absl::ToUnixSeconds(now));
    for (const Resource resource : kResources)
      RaiseTo(*rollback.mutable_least(), resource, SizeOf(shrink.from(), resource));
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

}  // namespace

void JudgeCanary(const PodList& pods, const v1::Settings& settings, absl::Time now,
                 RecordUpdate& update) {
  if (!update.record.has_canary()) return;
  v1::Canary& canary = *update.record.mutable_canary();
  bool holds = false;
  bool has_first_pod = false;
  std::optional<std::string> unready;
  for (const auto& pod : pods) {
    has_first_pod =
        has_first_pod || (pod->meta().uid() == canary.pod_uid() && !pod->meta().deleting());
    if (!planner::HasTriedSize(planner::WithWakingSizes(*pod), canary)) continue;
    if (const std::optional<std::string> harm = HarmTo(*pod, canary))
      return Rollback(*harm, now, update);
    holds = holds || RunsWell(*pod);
    if (!pod->ready() && !pod->meta().deleting() && pod->phase() == v1::POD_PHASE_RUNNING)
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
    if (timed_out || (canary.stays_ready() && !has_first_pod)) update.record.clear_canary();
  } else if (canary.watched_unix_seconds() == 0) {
    canary.set_watched_unix_seconds(absl::ToUnixSeconds(now));
  } else if (planner::Since(canary.watched_unix_seconds(), now) >=
             FromProto(settings.canary_window())) {
    canary.set_passed_unix_seconds(absl::ToUnixSeconds(now));
  }
}

}  // namespace snug::rollout
