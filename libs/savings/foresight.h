#pragma once

#include "libs/cluster_state/cluster_view.h"

// What the scaler would do to a pod, for those who only ask. No I/O.
namespace snug::savings {

// The planner's decision, with what the workload's budget for restarts says to it.
planner::Decision Foresee(const v1::Pod& pod, const planner::PlanInputs& inputs,
                          const cluster_state::ClusterView& view, absl::Time now);

// Whether it took a pass over the workload to foresee that.
bool TookAPermit(const planner::Decision& foreseen);
// Whether what was foreseen for a sibling can stand for the pod, which saves such a pass.
bool FaresLike(const v1::Pod& sibling, const v1::Pod& pod);

}  // namespace snug::savings
