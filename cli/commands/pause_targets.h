#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"
#include "cli/cluster/session.h"

namespace snug::cli {

// An object whose annotations pause the pods below it.
struct PauseTarget {
  // "deployment/web", "namespace/shop" or "the cluster".
  std::string label;
  std::string path;
  // The pods that it reaches. Empty parts stand for all, and the kind "Pod" for one.
  std::string ns;
  Name below;
  // Of that, if this is the VPA of a custom workload.
  std::string custom_api_version;
};
using PauseTargets = std::vector<PauseTarget>;

PauseTarget ClusterPauseTarget(const Installation& installation);

// Connects, and finds those that the names, -n, -A and -l choose. Fails unless all of them exist.
absl::StatusOr<PauseTargets> ChoosePauseTargets(Session& session);

// Those that any of them reaches, and that have not ended.
PodList PodsBelow(const PauseTargets& targets, const ClusterSnapshot& snapshot);

// Both leave a dry run to the API server, so that it also shows a missing permission. Pausing
// leaves a restore that is in force as it is.
absl::Status Pause(Session& session, const PauseTarget& target, v1::Restore restore,
                   bool uninstalling, bool dry_run);
absl::Status Resume(Session& session, const PauseTarget& target, bool dry_run);
// Returns when the freeze now ends, as it shortens none. Without a time, it ends it.
absl::StatusOr<absl::Time> Freeze(Session& session, const PauseTarget& target,
                                  std::optional<absl::Time> until, bool dry_run);

}  // namespace snug::cli
