#pragma once

#include <memory>
#include <vector>

#include "libs/planner/inputs.h"
#include "libs/rollout/signs.h"

namespace snug::rollout {

inline bool IsAlive(const v1::Pod& pod) {
  return !pod.meta().deleting() && pod.phase() != v1::POD_PHASE_FINISHED;
}

// A pod as a record's update sees it.
struct ObservedPod {
  std::shared_ptr<const v1::Pod> pod;
  PodSigns signs;
  // It is a copy from the moment of a kill, which shows the limit that killed.
  bool at_kill = false;

  bool IsAlive() const { return !at_kill && rollout::IsAlive(*pod); }
};

inline bool IsUnready(const v1::Pod& pod) {
  return !pod.ready() && !pod.meta().deleting() && pod.phase() == v1::POD_PHASE_RUNNING;
}

// What each part of an update is given. It requires a policy.
struct Observed {
  std::vector<ObservedPod> pods;
  const planner::PlanInputs& inputs;
  absl::Time now;
  // An HPA on CPU has just added pods, which have yet to show whether they end the throttling.
  bool scales_out = false;

  const v1::Settings& settings() const { return *inputs.settings; }
  int64_t Seconds() const { return absl::ToUnixSeconds(now); }
};

}  // namespace snug::rollout
