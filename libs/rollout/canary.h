#pragma once

#include "libs/rollout/record_update.h"

namespace snug::rollout {

// Passes the record's canary once it has run well for long enough, and rolls its shrink back if a
// pod of that size comes to harm.
void JudgeCanary(const PodList& pods, const v1::Settings& settings, absl::Time now,
                 RecordUpdate& update);

}  // namespace snug::rollout
