#pragma once

#include <string>
#include <vector>

#include "cli/output/document.h"
#include "cli/output/terminal.h"
#include "cli/report/report.h"
#include "simulation/outcome.h"
#include "simulation/scenario.h"

namespace snug::cli {

// What `simulate` has found. Nothing in it depends on when it ran.
struct SimulationReport {
  simulation::Scenario scenario;
  // The mode of the workloads that had no autoscaler, such as "in-place".
  std::string mode;
  // Both as NAMESPACE/KIND/NAME/CONTAINER, in order.
  std::vector<std::string> series_without_container;
  std::vector<std::string> containers_without_series;
  // Whole sentences on what the input lacks, or has and is not simulated.
  std::vector<std::string> notes;
  Prices prices;

  simulation::Outcome unchanged;
  simulation::Outcome vpa;
  simulation::Outcome snug;
};

std::string SimulationAsText(const SimulationReport& report, bool wide, const Terminal& terminal);
Document SimulationAsDocument(const SimulationReport& report);
std::string SimulationAsHtml(const SimulationReport& report);

}  // namespace snug::cli
