#pragma once

#include <string>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"

namespace snug::cli {

// What a workload's sizes rest on: peaks, kills, throttling, undos, HPAs and runtimes. `pod` is one
// of its pods, or its template. No I/O.
std::vector<std::string> EvidenceLines(const v1::Pod& pod, const Workload& workload,
                                       const ClusterSnapshot& snapshot);

// What will come of a pod that the decision leaves as it is, and when.
std::string WhatComesNext(const v1::Pod& pod, planner::PlanInputs inputs,
                          const planner::Decision& decision, const ClusterSnapshot& snapshot,
                          absl::Time now);

}  // namespace snug::cli
