#include "libs/planner/targets/advice.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/evidence.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/hpa_load.h"
#include "libs/planner/targets/startup_boost.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/first_size.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

// Nothing is learned from a container that is past its bound, so it may never get advice.
std::optional<TargetSize> BackWithinBound(const v1::Container& container, Resource resource,
                                          const PlanContext& context) {
  const Size first = FirstSize(container, resource);
  if (!first.request || !IsPastBound(container, resource, context.inputs) ||
      !Controls(PolicyFor(context.policy(), container.name()), resource))
    return std::nullopt;
  return TargetSize{
      .why = "as its limit is past its bound", .request = *first.request, .limit = first.limit};
}

// The advice covers a replica that leaks, or may leak, which says nothing of the others.
std::optional<Quantity> MostMemoryBesideALeak(const v1::Container& container,
                                              const PlanContext& context) {
  const auto& [pod, inputs, now] = context;
  const std::string& name = container.name();
  const std::optional<Quantity> first = FirstSize(container, Resource::kMemory).request;
  if (first > Quantity() && RaisesAreInVain(name, inputs, now) &&
      FindRaise(name, Resource::kMemory, "", inputs, now) == nullptr)
    return first;

  // A new pod may be the one that climbs. Were it held, it would be evicted to grow, and held
  // again.
  const v1::Fill* fill = FindNamed(inputs.Record().fills(), name);
  if (fill == nullptr || !fill->has_climb() || !IsCurrent(*fill, context.settings(), now) ||
      !context.running() || !ResizesInPlace(context.policy()) || !IsOwnAdvice(context.policy()))
    return std::nullopt;
  const Quantity held = FromProto(fill->held_limit()).AsStored();
  const auto use = inputs.memory_in_use_bytes.find(name);
  const bool measured = use != inputs.memory_in_use_bytes.end();
  if (held.IsZero() || (measured && use->second > held.Units())) return std::nullopt;
  if (measured && fill->cause() != v1::FILL_CAUSE_UNSPECIFIED) return held;
  // A mere suspicion only stops growth.
  return std::max(held, SizeOf(container.resources(), Resource::kMemory).request.value_or(held));
}

}  // namespace

void FollowAdvice(const PlanContext& context, Draft& draft) {
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        const std::optional<Quantity> advised = TargetFor(context.policy(), container, resource);
        if (IsBoosted(container, resource) || target.follows_load) return;
        if (!advised) {
          target.size = BackWithinBound(container, resource, context);
          return;
        }
        const OtherOwner* owner = OwnerOf(container, resource, context.inputs);
        if (owner == nullptr) {
          target.size = AdvisedSize(*advised, container, resource, context);
          return;
        }
        if (advised != SizeOf(container.resources(), resource).request) {
          target.why_not = {Reason::kOwnedElsewhere, container.name(),
                            absl::StrCat(NameOf(resource), " is left to ", owner->name)};
          // Somebody else's advice never follows the load, so that needs no word.
          if (IsCpuTarget(*owner) && IsOwnAdvice(context.policy()) && context.running())
            absl::StrAppend(&target.why_not->detail, ", as ",
                            WhyHpaHolds(context.pod, container, context.inputs));
        }
        // What grew before the HPA came hides load from it.
        const Size first = FirstSize(container, resource);
        if (owner->is_hpa && container.has_original() && first.request > Quantity()) {
          target.size = {.cause = Reason::kAdvised,
                         .why = absl::StrCat("as ", owner->name, " counts on the template's"),
                         .request = first.request.value(),
                         .limit = first.limit};
        }
      });
}

TargetSize AdvisedSize(Quantity advised, const v1::Container& container, Resource resource,
                       const PlanContext& context) {
  const std::optional<Quantity> most = MostRequest(container, resource, context);
  const auto bounded = [&](const Quantity& each) { return std::min(each, most.value_or(each)); };
  TargetSize size{.cause = Reason::kAdvised,
                  .why = AsAdvisedBy(context.policy()),
                  .request = bounded(advised),
                  .advised = bounded(advised)};
  const std::optional<PodGroup>& group = context.inputs.group;
  if (!group) return size;
  absl::StrAppend(&size.why, " for ", group->name);
  if (group->keeps_workloads_limits) {
    const std::optional<Quantity> for_all =
        TargetFor(*group->workloads_policy, container, resource);
    size.advised = bounded(std::max(advised, for_all.value_or(advised)));
    // The workload's memory advice covers its largest pod, but its CPU advice may not.
    if (resource == Resource::kCpu) size.least_limit = TemplateLimit(container, resource);
  }
  return size;
}

std::optional<Quantity> MostAllowedRequest(const v1::Container& container, Resource resource,
                                           const PlanInputs& inputs) {
  if (const OtherOwner* owner = OwnerOf(container, resource, inputs))
    return owner->is_hpa ? FirstSize(container, resource).request : std::nullopt;
  const std::optional<Quantity> most = FindPositive(inputs.limit_settings.max, NameOf(resource));
  return most ? std::optional(most->AsStored()) : std::nullopt;
}

std::optional<Quantity> MostRequest(const v1::Container& container, Resource resource,
                                    const PlanContext& context) {
  std::optional<Quantity> most = MostAllowedRequest(container, resource, context.inputs);
  if (OwnerOf(container, resource, context.inputs) != nullptr) return most;
  if (const std::optional<Quantity> beside = resource == Resource::kMemory
                                                 ? MostMemoryBesideALeak(container, context)
                                                 : std::nullopt) {
    const Quantity own =
        ClampToAllowed(PolicyFor(context.policy(), container.name()), resource, *beside).AsStored();
    most = std::min(own, most.value_or(own));
  }
  return most;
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
