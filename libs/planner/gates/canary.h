#pragma once

#include <optional>

#include "libs/planner/step.h"

// One pod of a workload tries a shrink first, and the others follow once it has done no harm.
namespace snug::planner {

// What gets smaller in containers that are awake, the end of a boost aside.
Shrinks ShrinksOf(const v1::Pod& pod, const v1::Pod& planned);

// Those of them that no canary vouches for.
Shrinks UntriedShrinks(const v1::Pod& pod, const v1::Pod& planned, const PlanInputs& inputs,
                       absl::Time now);

// Holds untried shrinks, unless the pod can be the first to try them.
Verdict CanaryVerdict(const v1::Pod& pod, const v1::Pod& planned, const PlanInputs& inputs,
                      absl::Time now);
Verdict AwaitCanary(const PlanContext& context, const Draft& draft);
// The untried shrinks that have passed that gate make the pod the canary.
void BecomeCanary(const PlanContext& context, Draft& draft);

// Whether the pod, at its waking sizes, has the canary's size.
bool HasTriedSize(const v1::Pod& pod, const v1::Canary& canary);

v1::Canary StartCanary(const v1::Pod& pod, const Decision& decision, absl::Time now);

}  // namespace snug::planner
