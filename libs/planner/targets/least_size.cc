#include "libs/planner/targets/least_size.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/evidence.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/startup_boost.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/first_size.h"
#include "libs/resources/qos.h"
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

// A heap is not all that a runtime needs: stacks, code and buffers come on top.
std::optional<Quantity> LimitForHeap(const v1::RuntimeHint& runtime, const Quantity& first) {
  constexpr int64_t kLeastOverhead = int64_t{256} << 20;
  if (runtime.kind() == v1::RUNTIME_UNSPECIFIED) return std::nullopt;
  if (SizesHeapByLimit(runtime)) return first;
  const int64_t heap = runtime.heap_bytes();
  return std::min(first,
                  FromAmount(Resource::kMemory,
                             Saturate(absl::int128(heap) + std::max(heap / 2, kLeastOverhead))));
}

// An HPA acts a tenth above its target, and use must be able to pass that.
std::optional<Quantity> LimitForScalePoints(const v1::Container& container, Resource resource,
                                            const Quantity& first, const PlanInputs& inputs) {
  std::optional<Quantity> least;
  for (const v1::ScalePoint& point : inputs.scale_points) {
    if (point.resource() != NameOf(resource) ||
        (!point.container().empty() && point.container() != container.name()))
      continue;
    const absl::int128 value = ToAmount(resource, FromProto(point.value()));
    least = std::max(least,
                     std::optional(std::min(first, FromAmount(resource, Saturate(value * 3 / 2)))));
  }
  return least;
}

}  // namespace

void RaiseTo(const LeastSize& least, const v1::Container& container, Resource resource,
             const PlanContext& context, ResourceTarget& target) {
  const v1::ContainerPolicy& rules = PolicyFor(context.policy(), container.name());
  if (!Controls(rules, resource) || least.size == Size()) return;
  // A boost ends in any mode, and never below the least size.
  if (IsBoosted(container, resource) ? !target.size : !ModeAllowsRaise(context)) return;
  const Size present = SizeOf(container.resources(), resource);
  const bool below = present.request < least.size.request ||
                     (present.limit && present.limit < least.size.limit && !rules.leaves_limits());
  if (!target.size) {
    if (!below || !present.request) return;
    target.size = {.request = *present.request};
  }
  TargetSize& size = *target.size;
  if (below && size.cause != Reason::kBoostEnded &&
      Foremost(size.cause, least.cause) != size.cause) {
    size.cause = least.cause;
    size.why = least.why;
  }
  size.request = std::max(size.request, least.size.request.value_or(Quantity()));
  size.least_limit = std::max(size.least_limit, least.size.limit);
}

void RollBack(const PlanContext& context, Draft& draft) {
  const PlanInputs& inputs = context.inputs;
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        const v1::Rollback* rollback = FindNamed(inputs.Record().rollbacks(), container.name());
        if (rollback == nullptr || !IsCurrent(*rollback, context.settings(), context.now)) return;
        Size least = SizeOf(rollback->least(), resource);
        const std::optional<Quantity> most = MostAllowedRequest(container, resource, inputs);
        // What one group had before says nothing of what another needs.
        if (rollback->pod_group() != inputs.GroupName())
          least.request = std::min(least.request, FirstSize(container, resource).request);
        if (least.request) {
          least.request = ClampToAllowed(PolicyFor(context.policy(), container.name()), resource,
                                         std::min(*least.request, most.value_or(*least.request)))
                              .AsStored();
        }
        if (const std::optional<Quantity> first = TemplateLimit(container, resource)) {
          const LimitCap bound = BoundOnLimit(container, resource, inputs);
          // Only the ratio goes past the default bound, so otherwise that size was a mistake.
          if (!KeepsRatio(container, resource, inputs) &&
              std::max(least.request, least.limit) > bound.most)
            return;
          if (least.limit && bound.is_stated) least.limit = std::min(*least.limit, bound.most);
          if (OwnerOf(container, resource, inputs) != nullptr)
            least.limit = std::min(least.limit, first);
        }
        if (OwnerOf(container, resource, inputs) != nullptr && !target.follows_load)
          least.request.reset();
        RaiseTo({least, Reason::kUndone, "as a shrink was followed by " + rollback->why()},
                container, resource, context, target);
      });
}

void KeepWhatIsReliedOn(const PlanContext& context, Draft& draft) {
  const PlanInputs& inputs = context.inputs;
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        if (!target.size && !container.has_original()) return;
        const auto keep = [&](const Size& least, std::string why) {
          RaiseTo({least, Reason::kUndone, std::move(why)}, container, resource, context, target);
        };
        if (const OtherOwner* owner = OwnerOf(container, resource, inputs);
            owner != nullptr && owner->is_hpa) {
          Size least = FirstSize(container, resource);
          if (target.follows_load) least.request.reset();
          keep(least, absl::StrCat("as ", owner->name, " counts on the template's"));
        }
        const std::optional<Quantity> first = TemplateLimit(container, resource);
        if (!first) return;
        if (!KeepsRatio(container, resource, inputs)) {
          if (SizeOf(container.resources(), resource).limit < first)
            keep({.limit = first}, "as no limit is lowered unasked");
          return;
        }
        if (const auto least = LimitForScalePoints(container, resource, *first, inputs))
          keep({.limit = least}, "so that use can pass an HPA's target");
        if (resource != Resource::kMemory) return;
        if (const auto least = LimitForHeap(RuntimeOf(container, inputs), *first))
          keep({.limit = least}, "so that its runtime's heap fits");
      });
}

}  // namespace snug::planner
