#pragma once

#include "libs/planner/previous/decision.h"

namespace snug::previous {

// Whether any request that the policy controls is outside the advice's bounds.
bool IsOffTarget(const v1::Pod& pod, const v1::SizingPolicy& policy);

// Whether a running pod should become `advised` now. A request outside the advice's bounds is due
// at once if it gets inside them, or moves by more than the fraction `least_move`. Else
// `thresholds` decides.
bool IsDue(const v1::Pod& pod, const v1::Pod& advised, const v1::SizingPolicy& policy,
           const v1::Settings& settings, double least_move, absl::Time now);

// Whether a memory limit was left behind by a request that shrank, and can follow it now.
bool LimitLags(const v1::Pod& pod, const v1::Pod& advised, const v1::Settings& settings);

// Why the policy's `evictionRequirements` keep the pod from becoming `advised`.
std::optional<Remark> UnmetRequirement(const v1::Pod& pod, const v1::Pod& advised,
                                       const v1::SizingPolicy& policy);

}  // namespace snug::previous
