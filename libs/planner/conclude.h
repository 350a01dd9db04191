#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Turns the finished draft into a decision, and picks the reason that names it.
Decision Conclude(const PlanContext& context, Draft draft);

}  // namespace snug::planner
