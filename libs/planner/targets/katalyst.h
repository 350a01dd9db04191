#pragma once

#include "libs/planner/step.h"

// A Katalyst VPA states its sizes exactly.
namespace snug::planner {

// Holds the policy if it does not apply to the pod now.
Verdict KatalystWithheld(const PlanContext& context, const Draft& draft);

// Gives the pod all the wanted sizes or none. Where the mode calls for a new pod instead, it asks
// for an eviction.
void FollowKatalyst(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
