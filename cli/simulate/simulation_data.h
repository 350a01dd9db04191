#pragma once

#include "cli/simulate/simulation_report.h"

// The parts of a simulation's JSON that its HTML page embeds too.
namespace snug::cli {

Document PeriodDocument(const SimulationReport& report);
// Both have `timelines`, with the columns of each policy. A column of zeros is left out.
Document ClusterDocument(const SimulationReport& report);
// `vpa` is the workload's autoscaler, or null.
Document WorkloadDocument(const SimulationReport& report, size_t workload,
                          const v1::SizingPolicy* vpa);

}  // namespace snug::cli
