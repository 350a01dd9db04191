#include "libs/planner/gates/pod_state.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/targets/hpa_load.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/revert.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/out_of_range.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

// An autoscaler that is off has no obstacles.
Hold UnlessOff(const PlanContext& context, const Draft& draft, Hold hold) {
  if (draft.holds.Has(Scope::kPolicy) || IsOn(context.policy())) return hold;
  return HoldBack(hold.scope, Reason::kUpdateMode, context.policy().meta().name() + " is off");
}

}  // namespace

Verdict UnreadableAnnotation(const PlanContext& context, const Draft& draft) {
  for (const std::string* error : {&context.pod.original_error(), &context.pod.runtime_error(),
                                   &context.inputs.limit_settings.error}) {
    if (!error->empty())
      return UnlessOff(context, draft, HoldBack(Scope::kPolicy, Reason::kBadAnnotation, *error));
  }
  return kGo;
}

Verdict NotRunning(const PlanContext& context, const Draft& /*draft*/) {
  const auto& [pod, inputs, now] = context;
  // A pod can be Pending for its size: a sidecar fails as it starts, or it fits no node.
  const bool stuck_pending =
      pod.phase() == v1::POD_PHASE_PENDING &&
      (WasJustKilled(pod, now) ||
       std::ranges::any_of(pod.containers(),
                           [](const v1::Container& each) {
                             return IsLongLived(each) && each.crashed_unix_seconds() != 0;
                           }) ||
       IsUnschedulable(pod, context.settings(), now));
  if (pod.phase() == v1::POD_PHASE_RUNNING || stuck_pending) return kGo;
  return HoldBack(Scope::kPolicy, Reason::kNotRunning, "the pod is not running");
}

Verdict NothingLeftToDo(const PlanContext& context, const Draft& draft) {
  const Hold* held = draft.holds.On(Scope::kPolicy);
  if (held == nullptr || IsBeingRestored(context, draft) || OwesCpuToHpa(context) ||
      (context.running() && ReportsActivity(context.pod)))
    return kGo;
  return Hold{.scope = Scope::kPod, .why = held->why};
}

Verdict Untouchable(const PlanContext& context, const Draft& draft) {
  const v1::Pod& pod = context.pod;
  if (pod.meta().deleting() || pod.phase() == v1::POD_PHASE_FINISHED)
    return UnlessOff(context, draft,
                     HoldBack(Scope::kPod, Reason::kNotRunning, "the pod is ending"));
  if (HasTooManyContainers(pod))
    return UnlessOff(context, draft,
                     HoldBack(Scope::kPod, Reason::kCannotResize,
                              absl::StrCat("the pod has over ", kMostContainers, " containers")));
  if (!pod.meta().problem().empty())
    return UnlessOff(context, draft,
                     HoldBack(Scope::kPod, Reason::kCannotResize, pod.meta().problem()));
  // What was read only stands in for such a size, so it could be neither scaled nor restored.
  if (HasSizeOutOfRange(pod))
    return UnlessOff(context, draft,
                     HoldBack(Scope::kPod, Reason::kCannotResize,
                              "the pod has a size of 2^63-1 millicores or bytes, or more"));
  if (pod.has_pod_resources())
    return UnlessOff(
        context, draft,
        HoldBack(Scope::kPod, Reason::kCannotResize,
                 "pod-level resources are sized only under a VPA, and not with zeropod"));
  return kGo;
}

Verdict GuaranteedAsAWhole(const PlanContext& context, const Draft& /*draft*/) {
  if (!IsOneContainerForAll(context.pod) || QosClassOf(context.pod) != QosClass::kGuaranteed ||
      context.inputs.limit_settings.burstable)
    return kGo;
  return HoldBack(Scope::kAdvice, Reason::kOwnLimit,
                  "the pod is Guaranteed, and no pod-level limit changes (see snug.dev/qos)");
}

bool IsUnschedulable(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  const int64_t created = pod.meta().created_unix_seconds();
  return pod.phase() == v1::POD_PHASE_PENDING && pod.node_name().empty() && created != 0 &&
         Since(created, now) > FromProto(settings.deferral_timeout());
}

}  // namespace snug::planner
