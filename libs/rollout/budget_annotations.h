#pragma once

#include <string>

#include "libs/base/json.h"
#include "libs/rollout/cluster_budget.h"

// How the cluster's budget is stored in the annotations of the controls' Lease.
namespace snug::rollout {

// A state that cannot be read counts as empty, and the next write mends it.
ClusterBudgetState BudgetStateOf(Json lease);
// It applies only to that version of the Lease.
std::string BudgetStatePatch(Json lease, const ClusterBudgetState& budget_state);

}  // namespace snug::rollout
