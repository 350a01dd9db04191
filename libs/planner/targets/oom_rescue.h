#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Gives containers the size with which their workload's record answers an OOM kill.
void RescueFromOom(const PlanContext& context, Draft& draft);

// The highest memory limit that kills alone lead to, or a leak would be given the whole node.
std::optional<Quantity> MostForRescue(const v1::Container& container);

// A container that was OOM-killed this lately is restarting anyway. The longest back-off is half of
// it.
inline constexpr absl::Duration kFreshKill = absl::Minutes(10);
bool WasJustKilled(const v1::Container& container, absl::Time now);
bool WasJustKilled(const v1::Pod& pod, absl::Time now);

}  // namespace snug::planner
