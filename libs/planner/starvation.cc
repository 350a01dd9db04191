#include "libs/planner/starvation.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/pod_level.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

bool IsShort(const v1::Container& container, Resource resource, const PlanInputs& inputs) {
  constexpr double kEnough = 0.9;
  std::optional<Quantity> need = TargetFor(*inputs.policy, container, resource);
  // Young advice has a wide margin.
  if (const auto* past =
          inputs.history ? FindNamed(inputs.history->containers(), container.name()) : nullptr)
    need = std::min(need, Find(past->peak(), NameOf(resource)));
  const Quantity has = SizeOf(container.resources(), resource).request.value_or(Quantity());
  return need && container.activity() != v1::ACTIVITY_ASLEEP &&
         has.ToDouble() < kEnough * need->ToDouble();
}

// These hold back only shrinks, or what is not Snug's to size, or use that is no need.
bool CanStarve(Reason reason) {
  return IsObstacle(reason) && reason != Reason::kOwnedElsewhere &&
         reason != Reason::kShrinkingStopped && reason != Reason::kMemoryInUse &&
         reason != Reason::kUseFillsLimit && reason != Reason::kMaxAllowed;
}

bool KeepsAContainerShort(const Remark& remark, const v1::Pod& planned, const PlanInputs& inputs) {
  return absl::c_any_of(planned.containers(), [&](const v1::Container& container) {
    return (remark.container.empty() || remark.container == container.name()) &&
           absl::c_any_of(kResources, [&](Resource resource) {
             return remark.resource.value_or(resource) == resource &&
                    IsShort(container, resource, inputs);
           });
  });
}

bool KeepsShort(const Remark& remark, const v1::Pod& planned, const PlanInputs& inputs) {
  return planned.has_pod_resources() ? KeepsAContainerShort(remark, AsOneContainer(planned),
                                                            InputsForOneContainer(planned, inputs))
                                     : KeepsAContainerShort(remark, planned, inputs);
}

}  // namespace

std::optional<Remark> WhyStarved(const v1::Pod& pod, const Decision& decision,
                                 const PlanInputs& inputs) {
  if (pod.phase() != v1::POD_PHASE_RUNNING) return std::nullopt;
  if ((pod.resize_deferred_unix_seconds() != 0 || pod.resize_infeasible()) && !HasSleeper(pod)) {
    return Remark{
        pod.resize_infeasible() ? Reason::kInfeasible : Reason::kNodeFull, "",
        absl::StrCat("node ", pod.node_name(), " has no room for ", Describe(TotalRequests(pod)))};
  }
  const v1::Pod& planned = decision.pod ? *decision.pod : pod;
  const auto full = std::ranges::find(decision.remarks, Reason::kNodeFull, &Remark::reason);
  if (full != decision.remarks.end()) return *full;
  for (const Remark& remark : decision.remarks) {
    if (CanStarve(remark.reason) &&
        (IsWaking(planned) || (inputs.policy && KeepsShort(remark, planned, inputs))))
      return remark;
  }
  return std::nullopt;
}

}  // namespace snug::planner
