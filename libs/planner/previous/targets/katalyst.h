#pragma once

#include <optional>

#include "libs/planner/previous/decision.h"

// The planner's advice step for policies that size exactly. All of these require such a policy.
namespace snug::previous {

// Why the policy does not apply to the pod now.
std::optional<Remark> KatalystWithheld(const v1::Pod& pod, const PlanInputs& inputs);

// Gives `awake`, which is `pod` at its waking sizes, all the wanted sizes or none. Where the mode
// calls for a new pod instead, it adds the step kEvicted.
void FollowKatalyst(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now, v1::Pod& awake,
                    Remarks& remarks);

}  // namespace snug::previous
