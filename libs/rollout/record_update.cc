#include "libs/rollout/record_update.h"

#include <algorithm>

#include "libs/planner/actions/resize.h"
#include "libs/planner/current_record.h"
#include "libs/planner/evidence.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/resources/out_of_range.h"
#include "libs/resources/update_mode.h"
#include "libs/resources/whole_pod.h"
#include "libs/rollout/canary.h"
#include "libs/rollout/fills.h"
#include "libs/rollout/late_harm.h"
#include "libs/rollout/lone_leak.h"
#include "libs/rollout/record_entries.h"
#include "libs/rollout/refusals.h"
#include "libs/rollout/rescues.h"

namespace snug::rollout {

namespace {

// A new pod that is throttled too has cured nothing. A large workload always has some new pod, so
// it takes a tenth of them.
bool ScalesOut(const Siblings& siblings, const v1::Settings& settings, absl::Time now) {
  // For a pod to start, and for a sample of the others after that.
  const absl::Duration wait = std::min(FromProto(settings.start_timeout()), absl::Minutes(3));
  const auto added = std::ranges::count_if(siblings.pods, [&](const auto& pod) {
    return IsAlive(*pod) && planner::Since(pod->meta().created_unix_seconds(), now) < wait &&
           std::ranges::none_of(
               siblings.signs_of(*pod), [](const auto& each) { return each.second.at_limit > 0; });
  });
  const int64_t all = std::ssize(siblings.pods);
  return added * 10 >= all && added < all && siblings.scale_on_cpu();
}

// The copies from kills come first, and count as gone for all else.
Observed Observe(const Siblings& siblings, const PodList& killed, const planner::PlanInputs& inputs,
                 absl::Time now) {
  Observed observed{
      .inputs = inputs, .now = now, .scales_out = ScalesOut(siblings, *inputs.settings, now)};
  for (const auto& pod : killed) {
    auto past = std::make_shared<v1::Pod>(*pod);
    past->mutable_meta()->set_deleting(true);
    observed.pods.push_back(
        {.pod = std::move(past), .signs = siblings.signs_of(*pod), .at_kill = true});
  }
  for (const auto& pod : siblings.pods) {
    if (!HasTooManyContainers(*pod))
      observed.pods.push_back({.pod = pod, .signs = siblings.signs_of(*pod)});
  }
  return observed;
}

// A shrink of pod-level resources is tried and undone as that of one container.
Observed AsPlanned(Observed observed) {
  for (ObservedPod& each : observed.pods) {
    if (!each.pod->has_pod_resources()) continue;
    each.pod = std::make_shared<v1::Pod>(AsOneContainer(*each.pod));
    Signs whole;
    for (const auto& [name, signs] : each.signs)
      whole.waiting = std::max(whole.waiting, signs.waiting);
    each.signs = {{kWholePod, whole}};
  }
  return observed;
}

}  // namespace

RecordUpdate UpdateRecord(const Siblings& siblings, const PodList& killed,
                          const planner::PlanInputs& inputs, absl::Time now) {
  RecordUpdate update{.record = inputs.Record()};
  EraseIf(*update.record.mutable_rollbacks(), [&](const v1::Rollback& rollback) {
    return !planner::IsCurrent(rollback, *inputs.settings, now);
  });
  if (!planner::IsCurrent(update.record.canary(), *inputs.settings, now))
    update.record.clear_canary();
  if (IsOn(*inputs.policy) && !inputs.policy->has_katalyst()) {
    Observed observed = Observe(siblings, killed, inputs, now);
    for (const Resource resource : kResources) UpdateRaises(resource, observed, update.record);
    UpdateFills(observed, update.record);
    UpdateLoneLeaks(observed, update.record);
    const Observed planned = AsPlanned(std::move(observed));
    JudgeCanary(planned, update);
    update.undone_late = UndoLateHarm(planned, update.record);
  } else {
    update.record.clear_rescues();
    update.record.clear_cpu_raises();
    update.record.clear_fills();
    update.record.clear_canary();
  }
  UpdateRefusals(siblings, inputs, now, update.record);
  UpdateRound(*update.record.mutable_round(), siblings, inputs, now);
  // The pod that should have tried the size never got it.
  if (update.record.round().stopped_unix_seconds() != 0 && !update.record.canary().stays_ready())
    update.record.clear_canary();
  if (update.record.round().permits().empty()) update.record.clear_round();
  return update;
}

bool NeedsRecord(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  return planner::IsStuck(pod, settings, now) || planner::WasJustKilled(pod, now) ||
         pod.resize_deferred_unix_seconds() != 0 || MayBeHarmedByShrink(pod);
}

bool NeedsRecord(const v1::Pod& pod, const PodSigns& all) {
  return std::ranges::any_of(pod.containers(), [&](const v1::Container& container) {
    const Signs signs = SignsOf(all, container);
    return signs.IsThrottled() || signs.IsWaitingForCpu() || signs.HadOomEvent() ||
           IsNearRaisedLimit(container, signs) || HasOutgrownRequest(container, signs);
  });
}

std::optional<v1::SizingRecord> WithStarvation(const v1::Pod& pod, bool starved,
                                               const planner::PlanInputs& inputs, absl::Time now) {
  // More could not be evicted at a time anyway.
  constexpr int kMostStarved = 20;
  const auto is_its = [&](const v1::StarvedPod& each) {
    return each.pod_uid() == pod.meta().uid();
  };
  const auto& known = inputs.Record().starved();
  starved = starved && inputs.policy->mode() == v1::UPDATE_MODE_IN_PLACE_OR_RECREATE;
  if (starved == std::ranges::any_of(known, is_its) || (starved && known.size() >= kMostStarved))
    return std::nullopt;
  v1::SizingRecord record = inputs.Record();
  EraseIf(*record.mutable_starved(), is_its);
  if (starved) {
    v1::StarvedPod& entry = *record.add_starved();
    entry.set_pod_uid(pod.meta().uid());
    entry.set_since_unix_seconds(absl::ToUnixSeconds(now));
  }
  return record;
}

bool IsEmpty(const v1::SizingRecord& record) {
  return record.rescues().empty() && !record.has_canary() && record.rollbacks().empty() &&
         record.refused().empty() && !record.has_round() && record.cpu_raises().empty() &&
         record.fills().empty() && record.starved().empty() && record.owner().ByteSizeLong() == 0;
}

}  // namespace snug::rollout
