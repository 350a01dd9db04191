#pragma once

#include <optional>
#include <string>

#include "cli/cluster/cluster_snapshot.h"
#include "libs/savings/outlook.h"

namespace snug::cli {

// What a workload is advised, whether or not anything acts on that.
struct Advice {
  // The governing policy, or else the one that enrolment would make, with the advice as its status
  // and in a mode that changes running pods.
  Policy if_on;
  // "Snug", "Prometheus", or the autoscaler in whose status somebody else wrote it. Empty if there
  // is no advice.
  std::string source;
  // Either may be null. The second has somebody else's advice, beside Snug's.
  std::shared_ptr<const v1::UsageSummary> history;
  Policy other;

  // Of the container that has least; nothing without a history.
  std::optional<int64_t> Hours() const;
  // Whether it rests on too little to shrink on.
  bool IsThin() const;
  // Null if the history does not have it.
  const v1::ContainerSummary* SummaryOf(const std::string& container) const;
};

Advice AdviceOn(const Workload& workload, const ClusterSnapshot& snapshot);

// Whether it has no autoscaler because `snug.dev/mode` is off.
bool HasOptedOut(const Workload& workload, const ClusterSnapshot& snapshot);

// Such as "VerticalPodAutoscaler web".
std::string NameOfPolicy(const v1::SizingPolicy& policy);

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
