#pragma once

#include <string>

#include "cli/simulate/cluster_input.h"

// Both take a scenario that has its workloads and namespaces, and note what they leave out.
namespace snug::cli {

// Also brings each workload's replicas within the bounds of its HPA.
void AddHpas(const ClusterInput& input, simulation::Scenario& scenario, Notes& notes);

// The users' VPAs that are on, and those that enrolment makes once everything that has no
// `snug.dev/mode`, or has `recommend`, is labelled with `mode`.
void AddVpas(const ClusterSnapshot& snapshot, const std::string& mode,
             simulation::Scenario& scenario, Notes& notes);

}  // namespace snug::cli
