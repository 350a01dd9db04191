#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Warns of a container that has reached a bound, or whose use would fill any limit. Such a pod may
// be near its advice, and would otherwise have nothing to tell.
void ExplainStoppedRaises(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
