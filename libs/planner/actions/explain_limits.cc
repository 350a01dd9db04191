#include "libs/planner/actions/explain_limits.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/evidence.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

bool FillsItsMemory(const v1::Container& container, const v1::Fill& fill,
                    const PlanInputs& inputs) {
  const auto use = inputs.memory_in_use_bytes.find(container.name());
  const Quantity held = FromProto(fill.held_limit());
  const Quantity limit = SizeOf(container.resources(), Resource::kMemory).limit.value_or(held);
  return use != inputs.memory_in_use_bytes.end() &&
         static_cast<double>(use->second) >= kNearLimit * std::min(limit, held).ToDouble();
}

std::optional<Remark> WhySizeStays(const v1::Container& container, Resource resource,
                                   const PlanInputs& inputs) {
  const std::optional<Quantity> most = FindPositive(inputs.limit_settings.max, NameOf(resource));
  const v1::ContainerAdvice* advice = AdviceFor(*inputs.policy, container, resource);
  if (most && advice != nullptr &&
      SizeOf(container.resources(), resource).request <= most->AsStored()) {
    const std::optional<Quantity> need = std::max(Find(advice->uncapped_target(), NameOf(resource)),
                                                  Find(advice->target(), NameOf(resource)));
    if (need > most && OwnerOf(container, resource, inputs) == nullptr)
      return Remark{
          Reason::kLimitBound, container.name(),
          absl::StrCat(NameOf(resource), " request is bound to ", most->ToString(), " instead of ",
                       need.value().ToString(), " by snug.dev/max-", NameOf(resource))};
  }
  if (resource == Resource::kMemory && IsPastBound(container, resource, inputs) &&
      SizesHeapByLimit(RuntimeOf(container, inputs))) {
    return Remark{
        Reason::kMemoryInUse, container.name(),
        "memory limit is past its bound, but its heap may rely on it until it is a new pod"};
  }
  return std::nullopt;
}

std::optional<Remark> WhyRaisesStop(const v1::Container& container, Resource resource,
                                    const PlanContext& context) {
  const auto& [pod, inputs, now] = context;
  const std::string& name = container.name();
  const v1::Rescue* raise = FindRaise(name, resource, pod.meta().uid(), inputs, now);
  const bool gave_up = raise != nullptr && raise->gave_up_unix_seconds() != 0;
  const v1::Fill* fill = resource == Resource::kMemory ? FillVerdict(name, inputs, now) : nullptr;
  if (fill != nullptr && (gave_up || FillsItsMemory(container, *fill, inputs)))
    return Remark{Reason::kUseFillsLimit, name, fill->why()};
  if (raise == nullptr || !TemplateLimit(container, resource)) return std::nullopt;
  const LimitCap bound = BoundOnLimit(container, resource, inputs);
  const bool lately = Since(raise->killed_unix_seconds(), now) <
                      2 * FromProto(context.settings().shortest_rescue());
  if (FromProto(raise->from_limit()) < bound.most || !(lately || gave_up)) return std::nullopt;
  return Remark{
      bound.reason, name,
      absl::StrCat(resource == Resource::kCpu ? "is still throttled" : "is still OOM-killed",
                   " at ", bound.most.ToString(), ", and its limit is bound by ", bound.source)};
}

}  // namespace

void ExplainStoppedRaises(const PlanContext& context, Draft& draft) {
  if (!IsOn(context.policy())) return;
  for (const v1::Container& container : context.pod.containers()) {
    for (const Resource resource : kResources) {
      std::optional<Remark> why = WhyRaisesStop(container, resource, context);
      if (!why) why = WhySizeStays(container, resource, context.inputs);
      if (!why) continue;
      draft.Note(*why);
      // It is the cause of whatever else holds the pod, and so names the warning.
      std::ranges::rotate(draft.remarks, draft.remarks.end() - 1);
    }
  }
}

}  // namespace snug::planner
