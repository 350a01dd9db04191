#include "services/scaler/pods/requeue.h"

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/targets/target_size.h"
#include "libs/planner/targets/zeropod.h"

namespace snug::scaler {
namespace {

using sizing::Reason;

// For a container that is short of room now.
constexpr absl::Duration kRoomRetry = absl::Seconds(5);

// Only an event or the queue's sweep can give such a pod another plan. Coming back into sync is no
// event, and a stale view withholds some changes without a word.
bool IsSettled(const v1::Pod& pod, const sizing::Plan& plan, const sizing::Surroundings& around) {
  constexpr std::array kLasting{Reason::kPaused, Reason::kUpdateMode, Reason::kNoAdvice,
                                Reason::kLowConfidence, Reason::kNearAdvice};
  return !plan.pod && !around.record && !around.stale && !sizing::IsResizing(pod) &&
         absl::c_none_of(pod.containers(), std::mem_fn(&v1::Container::boosted)) &&
         absl::c_all_of(plan.steps, [&](const sizing::Step& step) {
           return absl::c_linear_search(kLasting, step.reason);
         });
}

}  // namespace

runtime::Requeue NextLook(const v1::Pod& pod, const sizing::Plan& plan,
                          const sizing::Surroundings& around, absl::Duration resync,
                          absl::Time now) {
  if (plan.Took(Reason::kStaleView)) return runtime::kSoon;
  if (pod.resize_deferred_unix_seconds() != 0 || sizing::IsWaking(pod))
    return std::min(resync, kRoomRetry);
  if (!around.policy) return IsObstacle(plan.reason) ? resync : runtime::kNever;
  const absl::Duration boost_left = sizing::EndOfBoost(pod, *around.policy) - now;
  if (boost_left > absl::ZeroDuration() && boost_left != absl::InfiniteDuration())
    return std::min(resync, boost_left);
  return IsSettled(pod, plan, around) ? runtime::kNever : resync;
}

}  // namespace snug::scaler
