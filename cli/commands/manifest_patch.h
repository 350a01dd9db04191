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
    v1::Requirements resources;
    v1::Requirements as_written;
  };

  std::string ns;
  Name workload;
  // With only what changes.
  std::vector<Container> containers;
  // If there are any of those: all that have advice, with their whole CPU and memory.
  std::vector<Container> whole;
  // All of the template, without resources.
  std::vector<Container> in_order;
  // The planner's steps, or why there are none.
  std::vector<std::string> remarks;
};

ManifestPatch PatchFor(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now);

// A strategic merge patch, for kustomize or `kubectl patch`. Requires a container, and a built-in
// kind.
Document ToDocument(const ManifestPatch& patch);

// A `resources` field's value.
Document ToDocument(const v1::Requirements& resources);

// Sets the whole sizes wherever `object`, of any kind, has those containers. Each is first tested
// for its name, as the patch goes by position.
absl::StatusOr<Document> ToJsonPatch(const ManifestPatch& patch, Json object);

}  // namespace snug::cli
