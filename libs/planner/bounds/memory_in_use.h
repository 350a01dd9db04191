#pragma once

#include "libs/planner/decision.h"

namespace snug::planner {

// The lowest memory limit that a running container may be given; nothing without fresh use.
std::optional<Quantity> SafeMemoryLimit(const std::string& container, const PlanInputs& inputs);

}  // namespace snug::planner
