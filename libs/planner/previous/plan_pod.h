#pragma once

#include "libs/planner/previous/decision.h"

namespace snug::previous {

// Makes the one decision for a pod: goals, bounds, pace, sleep, room, and last whether it needs a
// new pod. The result is one that the API server accepts; if there is no such result, the pod stays
// as it is and the plan says why. Planning a planned pod again resizes nothing.
[[nodiscard]] Decision PlanPod(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now);

}  // namespace snug::previous
