#pragma once

#include "cli/cluster/cluster_snapshot.h"
#include "cli/simulate/cluster_details.h"

namespace snug::cli {

// With its object, its template and how its pods run, but with neither an HPA nor demand. What the
// cluster's objects do not say comes from its newest pod.
simulation::Workload WorkloadToSimulate(const Workload& workload, const ClusterDetails& details);

// A Job or a CronJob, which has pods only while it runs.
bool RunsToCompletion(const simulation::Workload& workload);
bool IsDaemon(const simulation::Workload& workload);

}  // namespace snug::cli
