#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Holds advice that is too near the present size to be worth a resize.
Verdict Thresholds(const PlanContext& context, const Draft& draft);

// Whether any request that the policy controls is outside the advice's bounds.
bool IsOffTarget(const v1::Pod& pod, const v1::SizingPolicy& policy);

// Whether a running pod should become `advised` now. A request outside the advice's bounds is due
// at once if it gets inside them, or moves by more than the fraction `least_move`. Else the
// settings decide.
bool IsDue(const v1::Pod& pod, const v1::Pod& advised, const PlanContext& context,
           double least_move);

}  // namespace snug::planner
