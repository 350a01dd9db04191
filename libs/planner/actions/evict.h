#pragma once

#include <optional>

#include "libs/planner/step.h"

namespace snug::planner {

// Why the pod is never evicted, whatever its size.
std::optional<std::string> WhyNeverEvicted(const v1::Pod& pod);

// For a draft that resizes nothing: asks for an eviction if the VPA's mode allows one, a resize
// will not do, and the pod's replacement would be better off by enough. It obeys the holds of the
// gates that come before the targets.
void Evict(const PlanContext& context, Draft& draft);

// Why the pod stays although a new one would be better: it is marked not to be disrupted, or the
// new one has nowhere to run.
std::optional<std::string> WhyNotReplaced(const v1::Pod& pod, const v1::Pod& replacement,
                                          const PlanInputs& inputs);

}  // namespace snug::planner
