#include "services/scaler/pods/requeue.h"

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/rollout/late_harm.h"

namespace snug::scaler {
namespace {

using planner::Awaited;

// For a container that is short of headroom now.
constexpr absl::Duration kHeadroomRetry = absl::Seconds(5);

// The rest of a record stands for hours or days.
bool IsUnderWay(const v1::SizingRecord& record) {
  return record.has_canary() || record.has_round() || !record.refused().empty();
}

// Only an event or the queue's sweep can give such a pod another plan. Coming back into sync is no
// event, and a stale view withholds some changes without a word. Nor is room for a pod that has no
// node.
bool IsSettled(const v1::Pod& pod, const planner::Decision& decision,
               const planner::PlanInputs& inputs) {
  return !decision.pod && !decision.evicts &&
         decision.awaits.HasNothingBut(Awaited::kEvent, Awaited::kWindow) &&
         !IsUnderWay(inputs.Record()) && !inputs.stale && !planner::IsResizing(pod) &&
         (!pod.node_name().empty() || pod.phase() != v1::POD_PHASE_PENDING) &&
         !rollout::MayBeHarmedByShrink(pod) &&
         absl::c_none_of(pod.containers(), std::mem_fn(&v1::Container::boosted));
}

}  // namespace

runtime::Requeue NextRequeue(const v1::Pod& pod, const planner::Decision& decision,
                             const planner::PlanInputs& inputs, absl::Duration resync,
                             absl::Time now) {
  if (pod.phase() == v1::POD_PHASE_FINISHED) return runtime::kNever;
  if (decision.awaits.Has(Awaited::kSync)) return runtime::kSoon;
  if (pod.resize_deferred_unix_seconds() != 0 || planner::IsWaking(pod))
    return std::min(resync, kHeadroomRetry);
  if (!inputs.policy) return decision.blocked ? resync : runtime::kNever;
  if (IsSettled(pod, decision, inputs)) {
    return decision.awaits.Has(Awaited::kWindow) && decision.held_until > now
               ? decision.held_until - now
               : runtime::kNever;
  }
  return decision.held_until > now ? std::min(resync, decision.held_until - now) : resync;
}

}  // namespace snug::scaler
