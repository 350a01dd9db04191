#pragma once

#include "libs/rollout/observed.h"

namespace snug::rollout {

// A kill or throttling is evidence about one pod's limit. This doubles that limit, not again before
// the last raise is in force, and gives up on raises that cure nothing. One that has cured becomes
// that of all pods.
void UpdateRaises(Resource resource, const Observed& observed, v1::SizingRecord& record);

}  // namespace snug::rollout
