#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/simulate/simulation_report.h"
#include "simulation/harm.h"

// What the outcomes of a simulation amount to, for every format. Users' text in it is not escaped.
namespace snug::cli {

struct SimulatedPolicy {
  const char* name;
  simulation::Outcome SimulationReport::* outcome;
};
inline constexpr std::array<SimulatedPolicy, 3> kSimulatedPolicies{
    {{"unchanged", &SimulationReport::unchanged},
     {"vpa", &SimulationReport::vpa},
     {"snug", &SimulationReport::snug}}};

// The time after the warm-up.
absl::Duration CountedTime(const simulation::Scenario& scenario);
// What was reserved on average in that time.
Amounts MeanReserved(const simulation::Totals& totals, const simulation::Scenario& scenario);

double NodeHours(const simulation::Outcome& outcome);
// For all that the nodes could have given to pods.
double NodeBill(const SimulationReport& report, const simulation::Outcome& outcome);
double ReservedCost(const simulation::Totals& totals, const Prices& prices);

// The autoscaler of each workload, or null.
std::vector<const v1::SizingPolicy*> VpasOfWorkloads(const simulation::Scenario& scenario);
// As in `updateMode`, or "-".
std::string ShowUpdateMode(const v1::SizingPolicy* vpa);

struct WorseOff {
  // An index into the scenario's workloads.
  size_t workload = 0;
  // Never empty.
  std::vector<simulation::Harm> harms;
};
// Those with kills come first.
std::vector<WorseOff> WorseOffUnder(const SimulationReport& report,
                                    const simulation::Outcome& outcome);

struct WorkloadSaving {
  size_t workload = 0;
  // The cost of what Snug no longer reserves. Without prices, its share of the cluster's reserved
  // CPU plus that of the memory.
  double worth = 0;
};
// Of every workload, with the largest first.
std::vector<WorkloadSaving> SavingsBySize(const SimulationReport& report);

// The names of the workloads that were at a limit when unchanged, so that their demand may have
// been higher than its record.
std::vector<std::string> WorkloadsAtLimit(const SimulationReport& report, Resource resource);

}  // namespace snug::cli
