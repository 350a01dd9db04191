#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "simulation/simulate.h"
#include "tools/worlds/checker.h"

namespace snug::worlds {

struct Played {
  std::vector<Violation> violations;
  std::set<std::string> side_effects;
  simulation::Totals snug;
  simulation::Totals unchanged;
};

// Simulates the world under the policy and unchanged, and checks it.
Played Play(const simulation::Scenario& world,
            simulation::Policy policy = simulation::Policy::kSnug);

// The violation with its seed, the workload, and the last `lines` of what happened to that.
std::string Explain(uint64_t seed, const Violation& violation, size_t lines);

// What happened to the workload up to that time, under that policy. Zero is the end.
std::vector<std::string> TimelineOf(const simulation::Scenario& world, simulation::Policy policy,
                                    const std::string& workload, simulation::Seconds until);

}  // namespace snug::worlds
