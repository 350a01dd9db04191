#pragma once

#include <string>

#include "cli/simulate/cluster_input.h"
#include "cli/simulate/simulation_report.h"

namespace snug::cli {

// A report with the scenario's objects and the notes on them. It has no demand yet: see AddDemand.
// `mode` is a value of `snug.dev/mode`. It fails only if the cluster is too large. No I/O.
absl::StatusOr<SimulationReport> BuildScenario(const ClusterInput& input, const std::string& mode);

}  // namespace snug::cli
