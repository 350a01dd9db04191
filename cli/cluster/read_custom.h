#pragma once

#include "cli/cluster/cluster_snapshot.h"
#include "cli/cluster/session.h"

namespace snug::cli {

// Adds the custom owners of the snapshot's pods and workloads, and the custom targets of its
// autoscalers. What cannot be read gets a note, and counts as it does in the services.
void ReadCustomWorkloads(Session& session, ClusterSnapshot& snapshot);

}  // namespace snug::cli
