#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>

#include "cli/cluster/cluster_snapshot.h"
#include "libs/apis/sizing_log.h"

namespace snug::cli {

// The most that a pod's replacement may request, if its node were drained.
class Replacements {
 public:
  Replacements(const ClusterSnapshot& snapshot, absl::Time now);

  // Under the pod's own policy, or else under that one once its waits are over.
  apis::CpuAndMemory RequestsFor(const v1::Pod& pod, const std::optional<Policy>& promised);

 private:
  // What the pods of a workload have in common.
  struct Origin {
    // Unset for a custom kind.
    std::optional<v1::Pod> written;
    bool is_on_one_node = false;
  };
  using Replica = std::tuple<const Origin*, std::string, bool, ResourceList, ResourceList>;

  const ClusterSnapshot& snapshot_;
  absl::Time now_;
  std::map<ObjectKey, std::shared_ptr<const Origin>> origins_;
  // One plan serves all replicas of one size, as it may take a pass over them.
  std::map<Replica, apis::CpuAndMemory> known_;
};

}  // namespace snug::cli
