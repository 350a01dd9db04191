#pragma once

#include "libs/planner/inputs.h"

namespace snug::rollout {

// Answers each fresh OOM kill with a least size for its container, and forgets the rescues that
// have had their time.
void UpdateRescues(const PodList& pods, const planner::PlanInputs& inputs, absl::Time now,
                   v1::SizingRecord& record);

}  // namespace snug::rollout
