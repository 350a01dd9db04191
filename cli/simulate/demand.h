#pragma once

#include <optional>
#include <string>

#include "cli/simulate/simulation_report.h"
#include "libs/forecast/sample.h"

namespace snug::cli {

inline constexpr int64_t kMostSimulatedDays = 92;

// Gives the scenario its steps, and each workload its demand and the steps in which it has pods.
// Series are named NAMESPACE/KIND/NAME/CONTAINER, and the report lists what does not match.
// `interval` is the time that each sample stands for, if that is known. No I/O.
absl::Status AddDemand(forecast::Recording recording, SimulationReport& report,
                       std::optional<absl::Duration> interval = std::nullopt);

// The same from a trace. An error begins with the path.
absl::Status AddDemandFromTrace(const std::string& path, SimulationReport& report);

// Refuses a past that would not fit in memory, so that it need not be read.
absl::Status CheckDemandFits(const simulation::Scenario& scenario, int64_t steps);

}  // namespace snug::cli
