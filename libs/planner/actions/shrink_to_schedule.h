#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Takes back as much of its growth as keeps an unschedulable pod off every node. Admission cannot
// always know: pods that come together count on the same room, and a new node may never come. It
// does so in every mode, as the pod has not run yet.
void ShrinkToSchedule(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
