#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

inline Verdict Paused(const PlanContext& context, const Draft& /*draft*/) {
  if (context.inputs.paused.empty()) return kGo;
  return HoldBack(Scope::kPolicy, Reason::kPaused, context.inputs.paused + " is paused");
}

}  // namespace snug::planner
