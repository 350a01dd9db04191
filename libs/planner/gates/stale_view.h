#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Advice or an OOM kill may be missing from a stale view, so only growth is safe.
inline Verdict StaleView(const PlanContext& context, const Draft& /*draft*/) {
  if (!context.inputs.stale) return kGo;
  return HoldBack(Scope::kShrinks, Reason::kStaleView, "Snug is out of sync");
}

}  // namespace snug::planner
