#pragma once

#include <cstdint>

#include "simulation/scenario.h"

namespace snug::worlds {

// No outage is nearer than this to the end of a world, so that sizes have time to settle.
inline constexpr absl::Duration kCalmEnd = absl::Hours(20);

// A few days of a few workloads, with perhaps quotas, LimitRanges, tight nodes and outages of Snug.
simulation::Scenario MakeWorld(uint64_t seed);

// Eight days of that many workloads, 20 to a namespace, for a benchmark.
simulation::Scenario MakeFleet(int64_t workloads);

}  // namespace snug::worlds
