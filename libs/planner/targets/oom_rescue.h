#pragma once

#include "libs/planner/decision.h"

namespace snug::planner {

// The highest memory limit that kills alone lead to, or a leak would be given the whole node.
std::optional<Quantity> MostForRescue(const v1::Container& container);

// A container that was OOM-killed this lately is restarting anyway. The longest back-off is half of
// it.
inline constexpr absl::Duration kFreshKill = absl::Minutes(10);
bool WasJustKilled(const v1::Container& container, absl::Time now);
bool WasJustKilled(const v1::Pod& pod, absl::Time now);

}  // namespace snug::planner
