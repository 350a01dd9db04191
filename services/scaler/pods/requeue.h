#pragma once

#include "libs/planner/decision.h"
#include "libs/planner/inputs.h"
#include "libs/runtime/work_queue.h"

namespace snug::scaler {

// When to plan the pod again if no event comes. `resync` is for a pod that waits for a timeout, or
// for something that no event announces.
runtime::Requeue NextRequeue(const v1::Pod& pod, const planner::Decision& decision,
                             const planner::PlanInputs& inputs, absl::Duration resync,
                             absl::Time now);

}  // namespace snug::scaler
