#pragma once

#include <optional>
#include <string>

#include "cli/cluster/cluster_snapshot.h"
#include "libs/savings/advice.h"
#include "libs/savings/outlook.h"

namespace snug::cli {

using savings::Advice;
using savings::NameOfPolicy;

// Both are as in libs/savings.
Advice AdviceOn(const Workload& workload, const ClusterSnapshot& snapshot);
bool HasOptedOut(const Workload& workload, const ClusterSnapshot& snapshot);

// The object that keeps the workload's rules from being known, and the cause. Empty if none.
std::string WhatIsMalformed(const Workload& workload, const ClusterSnapshot& snapshot);

// A pod from a template, as it would reach the mutator if that policy governed it.
struct NewPod {
  v1::Pod pod;
  planner::PlanInputs inputs;
};
NewPod NewPodFrom(v1::Pod pod_template, Policy policy, const ClusterSnapshot& snapshot);

// A pod of the workload as it would be without Snug, with injected sidecars last.
v1::Pod PodAsWritten(const Workload& workload, const ClusterSnapshot& snapshot);

}  // namespace snug::cli
