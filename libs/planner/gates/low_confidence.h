#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Advice that rests on too little history only grows pods.
Verdict LowConfidence(const PlanContext& context, const Draft& draft);

// An HPA on CPU utilisation answers Monday's load with new pods, which bring new nodes. So the gate
// lets such a pod pass on a weekend's history, and this keeps all but that CPU from shrinking.
void KeepUntilAWorkingDay(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
