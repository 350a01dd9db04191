#pragma once

#include <optional>

#include "libs/planner/decision.h"

namespace snug::planner {

// Why a running pod lacks what it needs, and would go on lacking it after that decision. It does if
// its node cannot give it its size, or if an obstacle keeps a request over a tenth below both the
// advice and the peak of use. The report and the metrics both count by this.
std::optional<Remark> WhyStarved(const v1::Pod& pod, const Decision& decision,
                                 const PlanInputs& inputs);

}  // namespace snug::planner
