#pragma once

#include <optional>

#include "libs/planner/targets/oom_rescue.h"
#include "libs/rollout/observed.h"

namespace snug::rollout {

// That a container's limit was too low: it killed, or it throttles.
struct LimitEvidence {
  const v1::Pod& pod;
  Quantity limit;
  int64_t unix_seconds = 0;
  // Use was measured near the limit, or has never been measured.
  bool use_was_near = false;
  // Of the run that was killed; five minutes where that is unknown, or nothing ended.
  int64_t lived_seconds = 300;
  // The pod has never been resized, so its cgroup certainly has the limit.
  bool had_it_from_start = false;
};

std::optional<LimitEvidence> EvidenceAgainstLimit(const ObservedPod& pod,
                                                  const v1::Container& container, Resource resource,
                                                  const Observed& observed);

inline bool IsNear(int64_t bytes, const Quantity& limit) {
  return static_cast<double>(bytes) >= planner::kNearLimit * limit.ToDouble();
}

}  // namespace snug::rollout
