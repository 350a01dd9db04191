#pragma once

#include "libs/rollout/observed.h"
#include "libs/rollout/record_update.h"

namespace snug::rollout {

// Passes the record's canary once it has run well for long enough, and rolls its shrink back if a
// pod of that size comes to harm.
void JudgeCanary(const Observed& observed, RecordUpdate& update);

}  // namespace snug::rollout
