#pragma once

#include "libs/rollout/observed.h"

namespace snug::rollout {

// A size below the template's may do harm long after its canary: at the next start, or under the
// next load. This then gives all pods the template's size back, and returns whether it did.
bool UndoLateHarm(const Observed& observed, v1::SizingRecord& record);

// Whether the pod is unwell with such a size, so that `UndoLateHarm` should see it now or soon.
bool MayBeHarmedByShrink(const v1::Pod& pod);

}  // namespace snug::rollout
