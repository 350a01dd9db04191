#pragma once

#include <string>
#include <vector>

#include "cli/commands/pause_targets.h"

// Follows the scaler as it puts pods back.
namespace snug::cli {

// What the pods are to get back.
enum class Owed : uint8_t { kOriginalSize, kWakingSize, kCpuUnderHpa };

struct Restoring {
  struct Pod {
    ObjectKey key;
    // What will be done to it, and what stands in the way of the rest. Either may be empty.
    std::string change;
    std::string obstacle;
    // Waiting may help.
    bool under_way = false;
  };

  // Those that are not there yet.
  std::vector<Pod> pods;
  // All that Snug may have changed.
  size_t touched = 0;

  // "2 of 3 pods".
  std::string Tally() const;
};

Restoring Assess(const ClusterSnapshot& snapshot, const PauseTargets& targets, Owed owed,
                 absl::Time now);

// Reads the pods of `ns` again and again, until none is under way or the time is up.
absl::StatusOr<Restoring> AwaitRestoring(Session& session, const std::string& ns,
                                         ClusterSnapshot& snapshot, const PauseTargets& targets,
                                         Owed owed, absl::Duration timeout);

// Of a dry run, what would be done. Otherwise, why each pod did not get there.
Table ToTable(const Restoring& restoring, bool dry_run);
Document ToDocument(const Restoring& restoring, bool dry_run);

}  // namespace snug::cli
