#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Rollbacks in many workloads at once suggest that the advice itself is wrong.
inline Verdict ShrinkingStopped(const PlanContext& context, const Draft& /*draft*/) {
  const absl::Time until = context.inputs.shrinking_stopped_until;
  if (context.now >= until) return kGo;
  return HoldBack(Scope::kShrinks, Reason::kShrinkingStopped,
                  "too many shrinks in the namespace or the cluster were undone", until);
}

}  // namespace snug::planner
