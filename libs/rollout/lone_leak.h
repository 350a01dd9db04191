#pragma once

#include "libs/rollout/observed.h"

namespace snug::rollout {

// Advice covers the replica that uses most. One that keeps growing while the others do not would
// take them all with it, long before any limit stops it. This names that a leak, so that its growth
// is not learned. It ends if the growth does, or if another replica comes to use as much.
//
// Such a `Fill` has the use at which the replica stood out as `held_limit`, and the last step of
// its growth as `first_limit`.
void UpdateLoneLeaks(const Observed& observed, v1::SizingRecord& record);

// Whether `UpdateLoneLeaks` should see the container.
bool HasOutgrownRequest(const v1::Container& container, const Signs& signs);

// Any other `Fill` is about a limit that is at least the template's.
bool IsOfLoneLeak(const v1::Fill& fill, const v1::Container& container);

}  // namespace snug::rollout
