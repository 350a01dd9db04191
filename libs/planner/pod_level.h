#pragma once

#include "libs/planner/decision.h"

// A pod with pod-level resources is planned as a pod of one container, whose advice is the sum of
// its containers'. Only its requests change: a kill or throttling at a shared limit does not show
// in the container that caused it.
namespace snug::planner {

// False for a pod that is left alone instead.
bool IsSizedAsAWhole(const v1::Pod& pod, const PlanInputs& inputs);

// The pod before Snug changed any request of it.
v1::Pod WithTemplatesRequests(v1::Pod pod);

// The inputs that go with `AsOneContainer(pod)`.
PlanInputs InputsForOneContainer(const v1::Pod& pod, const PlanInputs& inputs);

// The pod with the sizes that were planned for that container. Its containers' own requests fall
// to their advice if they would not fit, and go back once they do.
v1::Pod WithPodLevelOf(const v1::Pod& planned, const v1::Pod& pod, const PlanInputs& inputs);

}  // namespace snug::planner
