#pragma once

#include <vector>

#include "cli/report/report.h"

namespace snug::cli {

// `survey` has all but the pods, and the snapshot has those of all namespaces. No I/O.
std::vector<savings::PoolOutlook> PoolRows(savings::PoolSurvey survey,
                                           const ClusterSnapshot& snapshot,
                                           const std::vector<WorkloadRow>& workloads,
                                           absl::Time now);

}  // namespace snug::cli
