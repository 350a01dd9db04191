#pragma once

#include "libs/planner/draft.h"

namespace snug::planner {

// Makes the one decision for a pod. The result is one that the API server accepts; if there is no
// such result, the pod stays as it is and the decision says why. Planning a planned pod again
// resizes nothing.
[[nodiscard]] Decision PlanPod(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now);

// The pod at its targets, within its policy and the LimitRanges, before any gate has judged that.
[[nodiscard]] Draft WantedSizes(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now,
                                Holds holds);

}  // namespace snug::planner
