#pragma once

#include "libs/planner/step.h"

// The gates on what state the pod is in.
namespace snug::planner {

// A limit's ratio comes from the original size, so nothing is planned without it.
Verdict UnreadableAnnotation(const PlanContext& context, const Draft& draft);
Verdict NotRunning(const PlanContext& context, const Draft& draft);
// A pod whose policy is held may still sleep, wake or be restored.
Verdict NothingLeftToDo(const PlanContext& context, const Draft& draft);
// The pod is ending, or Kubernetes would not resize it.
Verdict Untouchable(const PlanContext& context, const Draft& draft);
// Its pod-level requests could move only with its limits.
Verdict GuaranteedAsAWhole(const PlanContext& context, const Draft& draft);

// Whether the pod has waited for a node for longer than a resize may be deferred.
bool IsUnschedulable(const v1::Pod& pod, const v1::Settings& settings, absl::Time now);

}  // namespace snug::planner
