#pragma once

#include <optional>

#include "libs/planner/previous/decision.h"

// One pod of a workload tries a shrink first, and the others follow once it has done no harm.
namespace snug::previous {

// What gets smaller in containers that are awake, the end of a boost aside.
Shrinks ShrinksOf(const v1::Pod& pod, const v1::Pod& planned);

// Why `pod` must wait before it becomes `draft.pod`. If it need not, and would be the first, this
// sets `draft.trial`.
std::optional<Remark> AwaitCanary(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now,
                                  Draft& draft);

// Whether the pod, at its waking sizes, has the size that is on trial.
bool HasTriedSize(const v1::Pod& pod, const v1::Canary& canary);

v1::Canary StartCanary(const v1::Pod& pod, const Decision& decision, absl::Time now);

}  // namespace snug::previous
