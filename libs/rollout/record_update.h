#pragma once

#include "libs/rollout/restart_permits.h"

namespace snug::rollout {

struct RecordUpdate {
  v1::SizingRecord record;
  // Whether a canary has just failed.
  bool rolled_back = false;
  // Whether an older shrink has just been undone. That says little of today's advice.
  bool undone_late = false;
};

// What the workload's record should be, given what has become of its pods: it answers OOM kills and
// throttling, judges the canary, records sizes that nodes refuse, and forgets what has had its
// time. `killed` are pods as they were at a kill, which may be gone by now. Requires a policy.
[[nodiscard]] RecordUpdate UpdateRecord(const Siblings& siblings, const PodList& killed,
                                        const planner::PlanInputs& inputs, absl::Time now);

// Whether the pod has something to tell a record that does not exist yet.
bool NeedsRecord(const v1::Pod& pod, const v1::Settings& settings, absl::Time now);
// Whether its samples have.
bool NeedsRecord(const v1::Pod& pod, const PodSigns& all);

// The record with the time since which the pod has been starved, if that decides its eviction.
// Nothing if the record is right as it is.
std::optional<v1::SizingRecord> WithStarvation(const v1::Pod& pod, bool starved,
                                               const planner::PlanInputs& inputs, absl::Time now);

bool IsEmpty(const v1::SizingRecord& record);

}  // namespace snug::rollout
