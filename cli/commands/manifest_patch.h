#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"
#include "cli/output/document.h"
#include "libs/resources/size.h"

namespace snug::cli {

// What admission would make of a workload's template, as a change to that template.
struct ManifestPatch {
  struct Container {
    // Or kWholePod.
    std::string name;
    bool is_init = false;
    // Only what changes.
    v1::Requirements resources;
  };

  std::string ns;
  Name workload;
  std::vector<Container> containers;
  // The planner's steps, or why there are none.
  std::vector<std::string> remarks;
};

ManifestPatch PatchFor(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now);

// A strategic merge patch, for kustomize or `kubectl patch`. Requires a container.
Document ToDocument(const ManifestPatch& patch);

}  // namespace snug::cli
