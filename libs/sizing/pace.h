#pragma once

#include "libs/sizing/plan.h"

namespace snug::sizing {

// Whether a running pod should become `advised` now. A request outside the advice's bounds is due
// at once; inside them, `pace` decides.
bool IsDue(const v1::Pod& pod, const v1::Pod& advised, const v1::SizingPolicy& policy,
           const Pace& pace, absl::Time now);

}  // namespace snug::sizing
