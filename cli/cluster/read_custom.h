#pragma once

#include "cli/cluster/cluster_snapshot.h"
#include "cli/cluster/session.h"
#include "libs/workloads/custom_reader.h"

namespace snug::cli {

// Adds the custom owners of the snapshot's pods and workloads, and the custom targets of its
// autoscalers. What cannot be read gets a note, and counts as it does in the services.
void ReadCustomWorkloads(Session& session, ClusterSnapshot& snapshot);

// Where the API server keeps it.
absl::StatusOr<std::string> PathOfCustom(Session& session,
                                         const workloads::CustomReference& wanted);

}  // namespace snug::cli
