#pragma once

#include "libs/planner/inputs.h"
#include "libs/rollout/restart_permits.h"

namespace snug::rollout {

// Records the sizes that nodes could not give, so that they are not asked for again too soon.
void UpdateRefusals(const Siblings& siblings, const planner::PlanInputs& inputs, absl::Time now,
                    v1::SizingRecord& record);

}  // namespace snug::rollout
