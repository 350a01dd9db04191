#pragma once

#include <optional>

#include "libs/planner/previous/decision.h"

namespace snug::previous {

// Why the pod is never evicted, whatever its size.
std::optional<std::string> WhyNeverEvicted(const v1::Pod& pod);

// For a draft that resizes nothing: adds the step kEvicted if the VPA's mode allows an eviction, a
// resize will not do, and the pod's replacement would be better off by enough.
void ConsiderReplacing(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now, Draft& draft);

}  // namespace snug::previous
