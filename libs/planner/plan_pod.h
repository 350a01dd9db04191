#pragma once

#include "libs/planner/decision.h"

namespace snug::sizing {

// Makes the one decision for a pod: goals, bounds, pace, sleep, room, and last whether it needs a
// new pod. The result is one that the API server accepts; if there is no such result, the pod stays
// as it is and the plan says why. Planning a planned pod again resizes nothing.
[[nodiscard]] Plan PlanPod(const v1::Pod& pod, const Surroundings& around, absl::Time now);

}  // namespace snug::sizing
