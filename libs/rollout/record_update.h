#pragma once

#include "libs/rollout/restart_permits.h"

namespace snug::sizing {

struct Review {
  v1::SizingRecord record;
  // Whether a shrink has just been found to do harm.
  bool undid = false;
};

// What the workload's record should be, given what has become of its pods: it answers OOM kills,
// judges the shrink on trial, notes sizes that nodes refuse, and forgets what has had its time.
// `killed` are pods as they were at a kill, which may be gone by now. Requires a policy.
[[nodiscard]] Review ReviewRecord(const Siblings& siblings, const PodList& killed,
                                  const Surroundings& around, absl::Time now);

// Whether the pod has something to tell a record that does not exist yet.
bool NeedsReview(const v1::Pod& pod, const Pace& pace, absl::Time now);

bool IsEmpty(const v1::SizingRecord& record);

}  // namespace snug::sizing
