#pragma once

#include "libs/planner/previous/decision.h"

// Undoing what Snug did to a running pod.
namespace snug::previous {

// Takes each container of `draft.pod` as near its original size as it can go with no restart, and
// with no memory limit near what it uses.
void RevertSizes(const PlanInputs& inputs, Draft& draft);

// The pod as if all its sleepers had woken.
v1::Pod AsAwake(v1::Pod pod);
// Turns a draft for `AsAwake(pod)` into one for `pod`.
void KeepAsleep(const v1::Pod& pod, Draft& draft);

// Whether nothing that `restore` asks for is left to do in the pod's spec.
bool IsRestored(const v1::Pod& pod, v1::Restore restore);

}  // namespace snug::previous
