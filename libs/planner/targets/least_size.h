#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Raises the named container's targets to a size that its workload's record demands.
void RaiseToLeastSize(const std::string& name, const v1::Requirements& least, Reason cause,
                      const PlanContext& context, Draft& draft);

}  // namespace snug::planner
