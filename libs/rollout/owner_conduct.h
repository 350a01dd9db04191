#pragma once

#include <optional>
#include <string>

#include "libs/planner/inputs.h"

// Finds out whether a custom owner reverts or replaces the pods that Snug sizes, by watching one
// pod at a time.
namespace snug::rollout {

// The record as it must be before the pod gets its `planned` size in place. Nothing if it is right
// as it is. `siblings` is asked only for a new watch.
std::optional<v1::SizingRecord> WithWatch(const v1::Pod& pod, const v1::Pod& planned,
                                          const std::function<PodList()>& siblings,
                                          const planner::PlanInputs& inputs, absl::Time now);

// Whether the pod has just been sized at its creation, which an owner may take amiss too.
bool IsNewAndSized(const v1::Pod& pod, const v1::Settings& settings, absl::Time now);

// Takes in what has become of the watched pod. `owner` is for people, such as "Cluster db".
void UpdateConduct(const std::string& owner, const PodList& pods, const planner::PlanInputs& inputs,
                   absl::Time now, v1::SizingRecord& record);

}  // namespace snug::rollout
