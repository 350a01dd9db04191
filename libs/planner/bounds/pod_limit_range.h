#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// A new pod whose template breaks a LimitRange for pods would be refused. If its sized containers
// can make it valid, they are scaled alike until it is.
void MoveIntoPodLimitRange(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
