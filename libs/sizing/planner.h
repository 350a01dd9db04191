#pragma once

#include "libs/sizing/plan.h"

namespace snug::sizing {

// Makes the one decision for a pod: advice, ownership, bounds, pace, then sleep. The result keeps a
// running pod's QoS class and satisfies the LimitRanges; if there is no such result, the pod stays
// as it is and the plan says why. Planning a planned pod again changes nothing.
[[nodiscard]] Plan PlanPod(const v1::Pod& pod, const Surroundings& around, absl::Time now);

}  // namespace snug::sizing
