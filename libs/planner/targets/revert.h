#pragma once

#include "libs/planner/step.h"

// Undoing what Snug did to a running pod.
namespace snug::planner {

// Takes each container as near its original size as it can go with no restart, and with no memory
// limit near what it uses.
void Revert(const PlanContext& context, Draft& draft);

// A restore gives sleepers their waking sizes. So they are planned as awake, and afterwards are
// marked as the sleepers that they are.
void WakeSleepersToRestore(const PlanContext& context, Draft& draft);
void KeepAsleep(const PlanContext& context, Draft& draft);

// Whether the pod's policy is held, and a restore has work left to do.
bool IsBeingRestored(const PlanContext& context, const Draft& draft);
// Whether nothing that `restore` asks for is left to do in the pod's spec.
bool IsRestored(const v1::Pod& pod, v1::Restore restore);

// Restoring the original sizes restores the sleepers too.
v1::Restore WiderOf(v1::Restore a, v1::Restore b);

}  // namespace snug::planner
