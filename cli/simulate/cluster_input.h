#pragma once

#include <string>
#include <vector>

#include "cli/cluster/read_snapshot.h"
#include "cli/simulate/cluster_details.h"
#include "cli/simulate/notes.h"

namespace snug::cli {

// The objects to simulate, wherever they came from. There is at least one workload.
struct ClusterInput {
  Choice choice;
  ClusterDetails details;
  // Its Nodes are real ones, and do not each stand for a pool.
  bool live = false;
  Notes notes;
};

// From files and folders, which needs no cluster. An object without a namespace gets `ns`. An error
// names the file, the line and the object.
absl::StatusOr<ClusterInput> ReadManifestInput(const std::vector<std::string>& paths,
                                               const std::string& ns);

// From the part of the cluster that the session's flags choose. It only reads.
absl::StatusOr<ClusterInput> ReadLiveInput(Session& session);

}  // namespace snug::cli
