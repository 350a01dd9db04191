#include "libs/planner/targets/advice.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/startup_boost.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"

namespace snug::planner {
namespace {

std::optional<Quantity> LimitFloorFromHistory(const v1::Container& container, Resource resource,
                                              const PlanInputs& inputs) {
  if (resource != Resource::kMemory || !inputs.history) return std::nullopt;
  const v1::ContainerSummary* summary = FindNamed(inputs.history->containers(), container.name());
  if (summary == nullptr) return std::nullopt;
  return FromProto(summary->memory_limit_floor()).AsStored();
}

}  // namespace

void FollowAdvice(const PlanContext& context, Draft& draft) {
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        const std::optional<Quantity> advised = TargetFor(context.policy(), container, resource);
        if (!advised || IsBoosted(container, resource)) return;
        const OtherOwner* owner = OwnerOf(container, resource, context.inputs);
        if (owner == nullptr) {
          target.size = {.cause = Reason::kAdvised,
                         .request = *advised,
                         .least_limit = LimitFloorFromHistory(container, resource, context.inputs)};
        } else if (advised != SizeOf(container.resources(), resource).request) {
          target.why_not = {Reason::kOwnedElsewhere, container.name(),
                            absl::StrCat(NameOf(resource), " is left to ", owner->name)};
        }
      });
}

void ExplainHeldAdvice(const PlanContext& /*context*/, Draft& draft) {
  const Hold* hold = draft.holds.On(Scope::kAdvice);
  if (hold != nullptr && !Resizes(*draft.awake, draft.pod)) draft.Note(hold->why);
}

const v1::ContainerAdvice* AdviceFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                     Resource resource) {
  const v1::ContainerAdvice* advice = FindNamed(policy.status().advice(), container.name());
  const bool applies = advice != nullptr && IsLongLived(container) &&
                       FindPositive(advice->target(), NameOf(resource)) &&
                       Controls(PolicyFor(policy, container.name()), resource);
  return applies ? advice : nullptr;
}

std::optional<Quantity> TargetFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                  Resource resource) {
  const v1::ContainerAdvice* advice = AdviceFor(policy, container, resource);
  if (advice == nullptr) return std::nullopt;
  return ClampToAllowed(PolicyFor(policy, container.name()), resource,
                        FromProto(advice->target().at(NameOf(resource))))
      .AsStored();
}

}  // namespace snug::planner
