#include "libs/planner/targets/least_size.h"

#include <algorithm>

#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/startup_boost.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

// Under Recreate, a pod that was just killed is restarting anyway, and so is resized in place.
bool ModeAllowsRaise(const PlanContext& context) {
  const v1::SizingPolicy& policy = context.policy();
  if (!context.running()) return IsOn(policy);
  return ResizesInPlace(policy) ||
         (policy.mode() == v1::UPDATE_MODE_RECREATE && WasJustKilled(context.pod, context.now));
}

void Raise(const Size& present, const Size& least, Reason cause,
           std::optional<TargetSize>& target) {
  const bool below =
      present.request < least.request || (present.limit && present.limit < least.limit);
  if (!target) {
    if (!below || !present.request) return;
    target = {.cause = cause, .request = *present.request, .least_limit = present.limit};
  }
  if (below && target->cause != Reason::kBoostEnded) target->cause = cause;
  target->request = std::max(target->request, least.request.value_or(Quantity()));
  target->least_limit = std::max(target->least_limit, least.limit);
  target->limit.reset();
}

}  // namespace

void RaiseToLeastSize(const std::string& name, const v1::Requirements& least, Reason cause,
                      const PlanContext& context, Draft& draft) {
  const v1::ContainerPolicy& rules = PolicyFor(context.policy(), name);
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        if (container.name() != name || !Controls(rules, resource)) return;
        // A boost ends in any mode, and never below the least size.
        if (IsBoosted(container, resource) ? !target.size : !ModeAllowsRaise(context)) return;
        Size floor = SizeOf(least, resource);
        if (!floor.request) return;
        const Size present = SizeOf(container.resources(), resource);
        floor.request = OwnerOf(container, resource, context.inputs) == nullptr
                            ? ClampToAllowed(rules, resource, *floor.request).AsStored()
                            : present.request;
        Raise(present, floor, cause, target.size);
      });
}

}  // namespace snug::planner
