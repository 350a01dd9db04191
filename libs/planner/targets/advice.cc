#include "libs/planner/targets/advice.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/limits.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/gates/thresholds.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"

namespace snug::sizing {
namespace {

std::optional<Step> WhyNoShrink(const Surroundings& around) {
  if (around.stale) return Step{Reason::kStaleView, "", "Snug is out of sync"};
  if (around.shrinking_stopped)
    return Step{Reason::kShrinkingStopped, "", "too many shrinks in the cluster were undone"};
  const bool thin =
      absl::c_any_of(around.policy->status().conditions(), [](const v1::Condition& each) {
        return each.type() == "LowConfidence" && each.status() == "True";
      });
  if (thin) return Step{Reason::kLowConfidence, "", "the advice rests on little history"};
  return std::nullopt;
}

// Why the pod does not follow advice here and now. Floors and boosts may still apply.
std::optional<Step> WhyNoAdvice(const v1::Pod& pod, const Surroundings& around, absl::Time now) {
  const v1::SizingPolicy& policy = *around.policy;
  const bool running = around.stage == Stage::kRunning;
  if (!(running ? ResizesInPlace(policy) : IsOn(policy)) &&
      policy.mode() != v1::UPDATE_MODE_RECREATE)
    return Step{Reason::kUpdateMode, "",
                absl::StrCat("the mode of ", policy.meta().name(), " leaves it alone")};
  if (policy.status().advice().empty())
    return Step{Reason::kNoAdvice, "", policy.meta().name() + " has no advice yet"};
  if (!running) return std::nullopt;
  if (pod.meta().controller().kind() == "Job")
    return Step{Reason::kUpdateMode, "", "a Job's pod is sized only at creation"};
  if (IsStartingUp(pod, policy, now))
    return Step{Reason::kStartingUp, "", "the pod is starting up"};
  return std::nullopt;
}

bool IsUnschedulable(const v1::Pod& pod, const Pace& pace, absl::Time now) {
  const int64_t created = pod.meta().created_unix_seconds();
  return pod.phase() == v1::POD_PHASE_PENDING && pod.node_name().empty() && created != 0 &&
         Since(created, now) > pace.deferral;
}

// Nothing if the advice is not due. `held` then gets what keeps the pod off target.
std::optional<Draft> DueAdvice(const v1::Pod& pod, const v1::Pod& awake, Aims aims,
                               const Surroundings& around, absl::Time now, Steps& held) {
  const v1::SizingPolicy& policy = *around.policy;
  aims.advice = true;
  Draft draft = FitGoals(awake, aims, around, now);
  // A wake-up is a resize anyway, so it goes straight to the newest size.
  if (IsWaking(pod)) return draft;
  const bool restarts = absl::c_any_of(pod.containers(), [](const v1::Container& each) {
    return !each.restarts_on_resize().empty();
  });
  if (!IsDue(awake, draft.pod, policy, around.pace, restarts ? around.pace.difference : 0, now) &&
      !LimitLags(awake, draft.pod, around.pace)) {
    if (IsOffTarget(awake, policy))
      absl::c_copy_if(draft.steps, std::back_inserter(held),
                      [](const Step& step) { return !IsChange(step.reason); });
    return std::nullopt;
  }
  if (std::optional<Step> unmet = UnmetRequirement(awake, draft.pod, policy)) {
    held.push_back(*std::move(unmet));
    return std::nullopt;
  }
  aims.no_shrink = AwaitTrial(awake, around, now, draft);
  return aims.no_shrink ? FitGoals(awake, aims, around, now) : draft;
}

Draft ForRunningPod(const v1::Pod& pod, const v1::Pod& awake, Surroundings around, absl::Time now) {
  const v1::SizingPolicy& policy = *around.policy;
  // A wake-up waits for no budget, and a restart would wake a sleeper.
  around.may_restart = around.may_restart && !IsWaking(pod) && !HasSleeper(pod);
  if (IsUnschedulable(pod, around.pace, now)) {
    for (const v1::Container& container : pod.containers())
      around.memory_in_use_bytes[container.name()] = 0;
  }
  const bool rescued_in_place =
      policy.mode() == v1::UPDATE_MODE_RECREATE && WasJustKilled(pod, now);
  const Aims aims{.floors = ResizesInPlace(policy) || rescued_in_place,
                  .keep_guaranteed = QosClassOf(pod) == QosClass::kGuaranteed,
                  .no_shrink = WhyNoShrink(around)};
  Steps held;
  if (std::optional<Step> why = WhyNoAdvice(pod, around, now)) {
    held.push_back(*std::move(why));
  } else if (ResizesInPlace(policy)) {
    if (std::optional<Draft> due = DueAdvice(pod, awake, aims, around, now, held))
      return *std::move(due);
  }
  Draft draft = FitGoals(awake, aims, around, now);
  if (!Resizes(awake, draft.pod)) absl::c_move(held, std::back_inserter(draft.steps));
  return draft;
}

Draft ForNewPod(const v1::Pod& pod, const Surroundings& around, absl::Time now) {
  Aims aims = AimsAtCreation(pod, around);
  aims.boost = around.cluster_resizes && !around.only_at_creation && !pod.fixed_size();
  Draft draft = FitGoals(pod, aims, around, now);
  if (std::optional<Step> why = WhyNoAdvice(pod, around, now))
    draft.steps.push_back(*std::move(why));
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

std::optional<Step> AdviceWithheld(const v1::Pod& pod, const Surroundings& around, absl::Time now) {
  if (!pod.original_error().empty() && IsOn(*around.policy))
    return Step{Reason::kBadAnnotation, "", pod.original_error()};
  if (!pod.original_error().empty())
    return Step{Reason::kUpdateMode, "", around.policy->meta().name() + " is off"};
  // A pod can be Pending for its size: a sidecar is killed as it starts, or no node has the room.
  const bool stuck_pending = pod.phase() == v1::POD_PHASE_PENDING &&
                             (WasJustKilled(pod, now) || IsUnschedulable(pod, around.pace, now));
  if (around.stage == Stage::kRunning && pod.phase() != v1::POD_PHASE_RUNNING && !stuck_pending)
    return Step{Reason::kNotRunning, "", "the pod is not running"};
  return std::nullopt;
}

Draft FollowAdvice(const v1::Pod& pod, const v1::Pod& awake, const Surroundings& around,
                   absl::Time now) {
  const bool running = around.stage == Stage::kRunning;
  Draft draft = running ? ForRunningPod(pod, awake, around, now) : ForNewPod(pod, around, now);
  if (!Resizes(awake, draft.pod)) return draft;
  // Checked at waking sizes, so that no sleeper remembers a size that it could not wake to.
  std::optional<Step> obstacle = running ? WhyNotInPlace(pod, around) : std::nullopt;
  if (!obstacle) obstacle = FindViolation(draft.pod, around.limit_ranges);
  if (!obstacle) return draft;
  std::erase_if(draft.steps, [](const Step& step) { return !IsChange(step.reason); });
  for (Step& step : draft.steps)
    step = {obstacle->reason, step.container, "does not go " + step.detail};
  draft.steps.insert(draft.steps.begin(), *obstacle);
  return {.pod = awake, .steps = std::move(draft.steps)};
}

Aims AimsAtCreation(const v1::Pod& pod, const Surroundings& around) {
  return {.advice = IsOn(*around.policy),
          .floors = IsOn(*around.policy),
          .keep_guaranteed = QosClassOf(pod) == QosClass::kGuaranteed,
          .no_shrink = WhyNoShrink(around)};
}

void NoteAsUpstream(const v1::Pod& pod, const Surroundings& around, Draft& draft) {
  const bool resizes = Resizes(pod, draft.pod);
  if (around.stage == Stage::kRunning) {
    if (resizes && Took(draft.steps, Reason::kAdvised)) draft.pod.set_resized_in_place(true);
    return;
  }
  if (resizes)
    draft.pod.set_admission_summary(absl::StrCat("Pod resources updated by ",
                                                 around.policy->meta().name(), ": ",
                                                 SummaryOf(pod, draft.pod)));
  if (!resizes && !IsOn(*around.policy)) return;
  draft.pod.clear_observed_containers();
  for (const v1::Container& container : pod.containers()) {
    if (IsRegular(container)) draft.pod.add_observed_containers(container.name());
  }
}

}  // namespace snug::sizing
