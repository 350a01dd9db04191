#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

Verdict EvictionRequirements(const PlanContext& context, const Draft& draft);

// Why the policy's `evictionRequirements` keep the pod from becoming `advised`.
std::optional<Remark> UnmetRequirement(const v1::Pod& pod, const v1::Pod& advised,
                                       const v1::SizingPolicy& policy);

}  // namespace snug::planner
