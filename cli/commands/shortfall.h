#pragma once

#include <string>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"

namespace snug::cli {

// A value in a template that new pods could not do with, if Snug no longer raised it.
struct Shortfall {
  std::string ns;
  Name workload;
  std::string container;
  Resource resource;
  bool of_limit = false;
  // Nothing if it is not set.
  std::optional<Quantity> in_template;
  Quantity need;
};

// A request falls short if it is over a tenth below both the advice and the peak of use, and a
// memory limit if it is below that peak.
std::vector<Shortfall> ShortfallsOf(const Workload& workload, const ClusterSnapshot& snapshot);

}  // namespace snug::cli
