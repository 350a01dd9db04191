#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/promql/present_usage.h"

namespace snug::promql {

// This cluster's pods, among those that have recent samples.
struct PresentPods {
  // For every selector. They leave out other clusters.
  std::string matchers;
  // The time of each pod's last sample. Whatever the matchers let through of other pods must not
  // count.
  std::map<ObjectKey, absl::Time> sampled;
  // As in Present.
  std::string left_out;
};

// Goes by the series of `metrics`.
absl::StatusOr<PresentPods> FindPresentPods(Client& client, const std::vector<std::string>& metrics,
                                            const AskCluster& ask_cluster, absl::Time now,
                                            const std::stop_token& stop);

}  // namespace snug::promql
