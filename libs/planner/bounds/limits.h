#pragma once

#include "libs/planner/targets/target_size.h"

namespace snug::planner {

// The pod with each container as near its goals as the policy and the LimitRanges allow. A
// container that changes for the first time remembers its original size. Requires a policy.
Draft FitTargets(const v1::Pod& pod, const EnabledTargets& enabled, const PlanInputs& inputs,
                 absl::Time now);

Remark ChangeRemark(Reason reason, const v1::Container& container, const v1::Requirements& after,
                    const PlanInputs& inputs);
}  // namespace snug::planner
