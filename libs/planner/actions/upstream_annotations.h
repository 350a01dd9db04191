#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Writes the annotations that upstream VPA puts on the pods that it sizes.
void AnnotateAsUpstream(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
