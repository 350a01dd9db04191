#include "services/scaler/pods/requeue.h"

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/targets/target_size.h"
#include "libs/planner/targets/zeropod.h"

namespace snug::scaler {
namespace {

using planner::Reason;

// For a container that is short of room now.
constexpr absl::Duration kHeadroomRetry = absl::Seconds(5);

// Only an event or the queue's sweep can give such a pod another plan. Coming back into sync is no
// event, and a stale view withholds some changes without a word.
bool IsSettled(const v1::Pod& pod, const planner::Decision& decision,
               const planner::PlanInputs& inputs) {
  constexpr std::array kLasting{Reason::kPaused, Reason::kUpdateMode, Reason::kNoAdvice,
                                Reason::kLowConfidence, Reason::kNearAdvice};
  return !decision.pod && !inputs.record && !inputs.stale && !planner::IsResizing(pod) &&
         absl::c_none_of(pod.containers(), std::mem_fn(&v1::Container::boosted)) &&
         absl::c_all_of(decision.remarks, [&](const planner::Remark& remark) {
           return absl::c_linear_search(kLasting, remark.reason);
         });
}

}  // namespace

runtime::Requeue NextRequeue(const v1::Pod& pod, const planner::Decision& decision,
                             const planner::PlanInputs& inputs, absl::Duration resync,
                             absl::Time now) {
  if (decision.Took(Reason::kStaleView)) return runtime::kSoon;
  if (pod.resize_deferred_unix_seconds() != 0 || planner::IsWaking(pod))
    return std::min(resync, kHeadroomRetry);
  if (!inputs.policy) return IsObstacle(decision.reason) ? resync : runtime::kNever;
  const absl::Duration boost_left = planner::EndOfBoost(pod, *inputs.policy) - now;
  if (boost_left > absl::ZeroDuration() && boost_left != absl::InfiniteDuration())
    return std::min(resync, boost_left);
  return IsSettled(pod, decision, inputs) ? runtime::kNever : resync;
}

}  // namespace snug::scaler
