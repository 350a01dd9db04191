#pragma once

#include <optional>

#include "libs/planner/decision.h"

// One pod of a workload tries a shrink first, and the others follow once it has done no harm.
namespace snug::sizing {

// What gets smaller in containers that are awake, the end of a boost aside.
Shrinks ShrinksOf(const v1::Pod& pod, const v1::Pod& planned);

// Why `pod` must wait before it becomes `draft.pod`. If it need not, and would be the first, this
// sets `draft.trial`.
std::optional<Step> AwaitTrial(const v1::Pod& pod, const Surroundings& around, absl::Time now,
                               Draft& draft);

// Whether the pod, at its waking sizes, has the size that is on trial.
bool HasTriedSize(const v1::Pod& pod, const v1::Trial& trial);

v1::Trial StartTrial(const v1::Pod& pod, const Plan& plan, absl::Time now);

}  // namespace snug::sizing
