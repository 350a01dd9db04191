#pragma once

#include "libs/planner/previous/targets/target_size.h"

// The planner's advice step for Kubernetes VPAs. All of these require such a policy.
namespace snug::previous {

// Why the policy does not apply to the pod now.
std::optional<Remark> AdviceWithheld(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now);

// `pod` at its waking sizes, moved to what is due of its advice, floors and boost.
Draft FollowAdvice(const v1::Pod& pod, const v1::Pod& awake, const PlanInputs& inputs,
                   absl::Time now);

// Everything but a boost, as for a new pod.
EnabledTargets TargetsAtCreation(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now);

// Writes upstream's annotations into the draft.
void NoteAsUpstream(const v1::Pod& pod, const PlanInputs& inputs, Draft& draft);

}  // namespace snug::previous
