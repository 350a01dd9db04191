#pragma once

#include "libs/planner/step.h"

// A new pod gets more CPU until it has been ready for a while.
namespace snug::planner {

// Holds a boost that could not be ended in place.
Verdict BoostCouldNotEnd(const PlanContext& context, const Draft& draft);
// Holds the advice while any boost lasts.
Verdict StartingUp(const PlanContext& context, const Draft& draft);

void BeginBoost(const PlanContext& context, Draft& draft);
// Aims the CPU of a container that has started at its advice, or else at what it had before.
void EndBoost(const PlanContext& context, Draft& draft);

// No other target applies to such a resource.
inline bool IsBoosted(const v1::Container& container, Resource resource) {
  return resource == Resource::kCpu && container.boosted();
}

}  // namespace snug::planner
