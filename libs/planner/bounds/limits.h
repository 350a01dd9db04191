#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Takes each container as near its targets as the policy and the LimitRanges allow. One that
// changes for the first time remembers its original size.
void FitContainers(const PlanContext& context, Draft& draft);

Remark ChangeRemark(Reason reason, const v1::Container& container, const v1::Requirements& after,
                    absl::string_view why);
}  // namespace snug::planner
