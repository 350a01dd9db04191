#pragma once

#include <string>

#include "simulation/outcome.h"
#include "simulation/scenario.h"

namespace snug::worlds {

// A workload that its own template kills has as many kills as its pods get chances. Names the
// change in those that accounts for all of its further OOM kills. Empty if none does.
std::string CauseOfExtraKills(const simulation::Workload& workload,
                              const simulation::WorkloadOutcome& changed,
                              const simulation::WorkloadOutcome& unchanged);

}  // namespace snug::worlds
