#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Holds the least that it must. Advice that cannot be followed must not keep a container from being
// rescued, and neither must keep it from waking.
Verdict ApiServerWouldRefuse(const PlanContext& context, const Draft& draft);

// Why the API server would refuse `planned`.
std::optional<Remark> FindRefusal(const v1::Pod& pod, const v1::Pod& planned,
                                  const PlanInputs& inputs);

}  // namespace snug::planner
