#pragma once

#include "libs/rollout/observed.h"

namespace snug::rollout {

// Advice covers the replica that uses most. One that keeps growing while the others do not would
// take them all with it, long before any limit stops it. So its growth is not learned while it
// climbs, and is named a leak once it has doubled. That ends if the growth does, or if another
// replica comes to use as much.
void UpdateLoneLeaks(const Observed& observed, v1::SizingRecord& record);

// Whether `UpdateLoneLeaks` should see the container.
bool HasOutgrownRequest(const v1::Container& container, const Signs& signs);

}  // namespace snug::rollout
