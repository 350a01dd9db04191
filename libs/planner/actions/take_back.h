#pragma once

#include "libs/planner/step.h"

// A resize that the node cannot apply blocks every later one.
namespace snug::planner {

// Holds all targets while a resize is stuck.
Verdict StuckResize(const PlanContext& context, const Draft& draft);
// Puts such a pod back to the size that it runs with.
void TakeBack(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
