#pragma once

#include <vector>

#include "cli/report/report.h"
#include "libs/resources/selector.h"

namespace snug::cli {

// A PodDisruptionBudget.
struct Budget {
  ObjectKey key;
  Selector selector;
  bool allows_disruption = false;
};

// Nothing for one that selects no pod.
std::optional<Budget> BudgetFromJson(Json object);

// The snapshot must have the pods of all namespaces. No I/O.
std::vector<PoolRow> PoolRowsOf(const ClusterSnapshot& snapshot,
                                const std::vector<WorkloadRow>& workloads,
                                const std::vector<Budget>& budgets);

}  // namespace snug::cli
