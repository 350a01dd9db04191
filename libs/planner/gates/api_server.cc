#include "libs/planner/gates/api_server.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/quota.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/qos.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {

Verdict ApiServerWouldRefuse(const PlanContext& context, const Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (!Resizes(pod, draft.pod)) return kGo;
  std::optional<Remark> why = FindRefusal(pod, draft.pod, inputs);
  const bool policy_held = draft.holds.Has(Scope::kPolicy);
  if (!why && !policy_held) why = RepeatsRefusal(pod, draft.pod, inputs.Record());
  if (!why) return kGo;
  if (policy_held) return Hold{.scope = Scope::kTargets, .why = {*why}};
  if (const Hold* first = draft.holds.On(Scope::kAdvisedSizes))
    return Hold{.scope = Scope::kPolicy, .why = first->why};
  return Hold{.scope = context.policy().has_katalyst() ? Scope::kPolicy : Scope::kAdvisedSizes,
              .why = {*why}};
}

std::optional<Remark> FindRefusal(const v1::Pod& pod, const v1::Pod& planned,
                                  const PlanInputs& inputs) {
  if (!Resizes(pod, planned)) return std::nullopt;
  if (inputs.trigger == Trigger::kRunning) {
    if (!inputs.cluster_resizes || inputs.resize_rejected || pod.fixed_size() ||
        (IsOneContainerForAll(pod) && !inputs.cluster_resizes_pod_level))
      return WhyNotInPlace(pod, inputs);
    // A container at the floor has more to lose than a default could cost it.
    if (std::optional<Remark> missing = FindMissingDefault(pod, inputs.limit_ranges);
        missing && !IsWaking(pod))
      return missing;
    if (QosClassOf(planned) != QosClassOf(pod))
      return Remark{Reason::kQosClass, "",
                    absl::StrCat("a resize must keep the pod ", NameOf(QosClassOf(pod)))};
  }
  if (std::optional<Remark> unstated = FindUnstated(inputs.resource_quotas, planned))
    return unstated;
  return FindViolation(planned, inputs.limit_ranges);
}

}  // namespace snug::planner
