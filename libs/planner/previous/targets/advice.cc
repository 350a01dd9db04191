#include "libs/planner/previous/targets/advice.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/planner/previous/actions/resize.h"
#include "libs/planner/previous/bounds/limit_range.h"
#include "libs/planner/previous/bounds/limits.h"
#include "libs/planner/previous/gates/canary.h"
#include "libs/planner/previous/gates/thresholds.h"
#include "libs/planner/previous/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"

namespace snug::previous {
namespace {

std::optional<Remark> WhyNoShrink(const PlanInputs& inputs, absl::Time now) {
  if (inputs.stale) return Remark{Reason::kStaleView, "", "Snug is out of sync"};
  if (now < inputs.shrinking_stopped_until)
    return Remark{Reason::kShrinkingStopped, "", "too many shrinks in the cluster were undone"};
  const bool thin =
      absl::c_any_of(inputs.policy->status().conditions(), [](const v1::Condition& each) {
        return each.type() == "LowConfidence" && each.status() == "True";
      });
  if (thin) return Remark{Reason::kLowConfidence, "", "the advice rests on little history"};
  return std::nullopt;
}

// Why the pod does not follow advice here and now. Floors and boosts may still apply.
std::optional<Remark> WhyNoAdvice(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  const v1::SizingPolicy& policy = *inputs.policy;
  const bool running = inputs.trigger == Trigger::kRunning;
  if (!(running ? ResizesInPlace(policy) : IsOn(policy)) &&
      policy.mode() != v1::UPDATE_MODE_RECREATE)
    return Remark{Reason::kUpdateMode, "",
                  absl::StrCat("the mode of ", policy.meta().name(), " leaves it alone")};
  if (policy.status().advice().empty())
    return Remark{Reason::kNoAdvice, "", policy.meta().name() + " has no advice yet"};
  if (!running) return std::nullopt;
  if (pod.meta().controller().kind() == "Job")
    return Remark{Reason::kUpdateMode, "", "a Job's pod is sized only at creation"};
  if (IsStartingUp(pod, policy, now))
    return Remark{Reason::kStartingUp, "", "the pod is starting up"};
  return std::nullopt;
}

bool IsUnschedulable(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  const int64_t created = pod.meta().created_unix_seconds();
  return pod.phase() == v1::POD_PHASE_PENDING && pod.node_name().empty() && created != 0 &&
         Since(created, now) > FromProto(settings.deferral_timeout());
}

// Nothing if the advice is not due. `held` then gets what keeps the pod off target.
std::optional<Draft> DueAdvice(const v1::Pod& pod, const v1::Pod& awake, EnabledTargets enabled,
                               const PlanInputs& inputs, absl::Time now, Remarks& held) {
  const v1::SizingPolicy& policy = *inputs.policy;
  enabled.advice = true;
  Draft draft = FitTargets(awake, enabled, inputs, now);
  // A wake-up is a resize anyway, so it goes straight to the newest size.
  if (IsWaking(pod)) return draft;
  const bool restarts = absl::c_any_of(pod.containers(), [](const v1::Container& each) {
    return !each.restarts_on_resize().empty();
  });
  if (!IsDue(awake, draft.pod, policy, *inputs.settings,
             restarts ? inputs.settings->pod_update_threshold() : 0, now) &&
      !LimitLags(awake, draft.pod, *inputs.settings)) {
    if (IsOffTarget(awake, policy))
      absl::c_copy_if(draft.remarks, std::back_inserter(held),
                      [](const Remark& remark) { return !IsChange(remark.reason); });
    return std::nullopt;
  }
  if (std::optional<Remark> unmet = UnmetRequirement(awake, draft.pod, policy)) {
    held.push_back(*std::move(unmet));
    return std::nullopt;
  }
  enabled.no_shrink = AwaitCanary(awake, inputs, now, draft);
  return enabled.no_shrink ? FitTargets(awake, enabled, inputs, now) : draft;
}

Draft ForRunningPod(const v1::Pod& pod, const v1::Pod& awake, PlanInputs inputs, absl::Time now) {
  const v1::SizingPolicy& policy = *inputs.policy;
  // A wake-up waits for no budget, and a restart would wake a sleeper.
  inputs.may_restart = inputs.may_restart && !IsWaking(pod) && !HasSleeper(pod);
  if (IsUnschedulable(pod, *inputs.settings, now)) {
    for (const v1::Container& container : pod.containers())
      inputs.memory_in_use_bytes[container.name()] = 0;
  }
  const bool rescued_in_place =
      policy.mode() == v1::UPDATE_MODE_RECREATE && WasJustKilled(pod, now);
  const EnabledTargets enabled{.floors = ResizesInPlace(policy) || rescued_in_place,
                               .keep_guaranteed = QosClassOf(pod) == QosClass::kGuaranteed,
                               .no_shrink = WhyNoShrink(inputs, now)};
  Remarks held;
  if (std::optional<Remark> why = WhyNoAdvice(pod, inputs, now)) {
    held.push_back(*std::move(why));
  } else if (ResizesInPlace(policy)) {
    if (std::optional<Draft> due = DueAdvice(pod, awake, enabled, inputs, now, held))
      return *std::move(due);
  }
  Draft draft = FitTargets(awake, enabled, inputs, now);
  if (!Resizes(awake, draft.pod)) absl::c_move(held, std::back_inserter(draft.remarks));
  return draft;
}

Draft ForNewPod(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  EnabledTargets enabled = TargetsAtCreation(pod, inputs, now);
  enabled.boost = inputs.cluster_resizes && !inputs.only_at_creation && !pod.fixed_size();
  Draft draft = FitTargets(pod, enabled, inputs, now);
  if (std::optional<Remark> why = WhyNoAdvice(pod, inputs, now))
    draft.remarks.push_back(*std::move(why));
  return draft;
}

// "container 0: cpu request, cpu limit".
std::string SummaryOf(const v1::Pod& pod, const v1::Pod& planned) {
  std::vector<std::string> containers;
  for (int i = 0; i < pod.containers_size(); ++i) {
    if (!IsRegular(pod.containers(i))) continue;
    std::vector<std::string> changes;
    for (const auto& [side, name] :
         {std::pair(&Size::request, " request"), std::pair(&Size::limit, " limit")}) {
      for (const Resource resource : kResources) {
        if (SizeOf(pod.containers(i).resources(), resource).*side !=
            SizeOf(planned.containers(i).resources(), resource).*side)
          changes.push_back(NameOf(resource) + name);
      }
    }
    containers.push_back(
        absl::StrCat("container ", containers.size(), ": ", absl::StrJoin(changes, ", ")));
  }
  return absl::StrJoin(containers, "; ");
}

}  // namespace

std::optional<Remark> AdviceWithheld(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  if (!pod.original_error().empty() && IsOn(*inputs.policy))
    return Remark{Reason::kBadAnnotation, "", pod.original_error()};
  if (!pod.original_error().empty())
    return Remark{Reason::kUpdateMode, "", inputs.policy->meta().name() + " is off"};
  // A pod can be Pending for its size: a sidecar is killed as it starts, or no node has the room.
  const bool stuck_pending =
      pod.phase() == v1::POD_PHASE_PENDING &&
      (WasJustKilled(pod, now) || IsUnschedulable(pod, *inputs.settings, now));
  if (inputs.trigger == Trigger::kRunning && pod.phase() != v1::POD_PHASE_RUNNING && !stuck_pending)
    return Remark{Reason::kNotRunning, "", "the pod is not running"};
  return std::nullopt;
}

Draft FollowAdvice(const v1::Pod& pod, const v1::Pod& awake, const PlanInputs& inputs,
                   absl::Time now) {
  const bool running = inputs.trigger == Trigger::kRunning;
  Draft draft = running ? ForRunningPod(pod, awake, inputs, now) : ForNewPod(pod, inputs, now);
  if (!Resizes(awake, draft.pod)) return draft;
  // Checked at waking sizes, so that no sleeper remembers a size that it could not wake to.
  std::optional<Remark> obstacle = running ? WhyNotInPlace(pod, inputs) : std::nullopt;
  if (!obstacle) obstacle = FindViolation(draft.pod, inputs.limit_ranges);
  if (!obstacle) return draft;
  std::erase_if(draft.remarks, [](const Remark& remark) { return !IsChange(remark.reason); });
  for (Remark& remark : draft.remarks)
    remark = {obstacle->reason, remark.container, "does not go " + remark.detail};
  draft.remarks.insert(draft.remarks.begin(), *obstacle);
  return {.pod = awake, .remarks = std::move(draft.remarks)};
}

EnabledTargets TargetsAtCreation(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  return {.advice = IsOn(*inputs.policy),
          .floors = IsOn(*inputs.policy),
          .keep_guaranteed = QosClassOf(pod) == QosClass::kGuaranteed,
          .no_shrink = WhyNoShrink(inputs, now)};
}

void NoteAsUpstream(const v1::Pod& pod, const PlanInputs& inputs, Draft& draft) {
  const bool resizes = Resizes(pod, draft.pod);
  if (inputs.trigger == Trigger::kRunning) {
    if (resizes && Took(draft.remarks, Reason::kAdvised)) draft.pod.set_resized_in_place(true);
    return;
  }
  if (resizes)
    draft.pod.set_admission_summary(absl::StrCat("Pod resources updated by ",
                                                 inputs.policy->meta().name(), ": ",
                                                 SummaryOf(pod, draft.pod)));
  if (!resizes && !IsOn(*inputs.policy)) return;
  draft.pod.clear_observed_containers();
  for (const v1::Container& container : pod.containers()) {
    if (IsRegular(container)) draft.pod.add_observed_containers(container.name());
  }
}

}  // namespace snug::previous
