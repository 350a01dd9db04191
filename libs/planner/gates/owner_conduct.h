#pragma once

#include "libs/planner/step.h"

// An operator may compare its pods with what it asked for, and then revert or replace those that
// Snug has sized. libs/rollout/owner_conduct.h finds that out, and these gates act on it.
namespace snug::planner {

// Leaves the pods of such an owner alone, new and running.
Verdict UndoneByOwner(const PlanContext& context, const Draft& draft);
// Until a custom controller has let a resize stand, one of its pods goes first.
Verdict AwaitOwner(const PlanContext& context, const Draft& draft);

// In the past if the owner's pods may be sized.
absl::Time LeftAloneUntil(const v1::OwnerConduct& conduct, const v1::Settings& settings);
// Whether the watched pod has nothing more to show, so that a pod which is resized takes its place.
bool IsWatchFree(const v1::OwnerConduct& conduct, const v1::Settings& settings, absl::Time now);
// Whether this is the watched pod, and somebody else has changed its size.
bool WasReverted(const v1::Pod& pod, const v1::WatchedPod& watched);
uint64_t HashOfSizes(const v1::Pod& pod);

}  // namespace snug::planner
