#pragma once

#include <string>

#include "libs/rollout/observed.h"

namespace snug::rollout {

// Memory use that rises to fill each raised limit is no evidence of need. This watches use that has
// come near a raised limit, and once it has followed further raises, names it a leak, a cache or a
// heap.
void UpdateFills(const Observed& observed, v1::SizingRecord& record);

// Whether `UpdateFills` should see the container.
bool IsNearRaisedLimit(const v1::Container& container, const Signs& signs);

// For a container that is still killed at `limit`, after raises that cured nothing.
void NameALeak(const v1::Container& container, const Quantity& limit, const Observed& observed,
               v1::SizingRecord& record);

void ForgetFill(const std::string& container, v1::SizingRecord& record);

}  // namespace snug::rollout
