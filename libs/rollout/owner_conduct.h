#pragma once

#include <optional>
#include <string>

#include "libs/planner/inputs.h"
#include "libs/rollout/restart_permits.h"

// Finds out whether a custom owner reverts or replaces the pods that Snug sizes, by watching one
// pod at a time.
namespace snug::rollout {

// The record as it must be before the pod gets its `planned` size in place. Nothing if it is right
// as it is. `siblings` is asked only for a new watch.
std::optional<v1::SizingRecord> WithWatch(const v1::Pod& pod, const v1::Pod& planned,
                                          const std::function<PodList()>& siblings,
                                          const planner::PlanInputs& inputs, absl::Time now);

// Whether the record must take this pod in before its owner acts on it.
bool IsNewsToWatch(const v1::Pod& pod, const planner::PlanInputs& inputs, absl::Time now);

// Takes in what has become of the watched pod. `owner` is for people, such as "Cluster db".
void UpdateConduct(const std::string& owner, const Siblings& siblings,
                   const planner::PlanInputs& inputs, absl::Time now, v1::SizingRecord& record);

}  // namespace snug::rollout
