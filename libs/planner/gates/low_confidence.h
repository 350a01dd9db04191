#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

inline Verdict LowConfidence(const PlanContext& context, const Draft& /*draft*/) {
  for (const v1::Condition& condition : context.policy().status().conditions()) {
    if (condition.type() == "LowConfidence" && condition.status() == "True")
      return HoldBack(Scope::kShrinks, Reason::kLowConfidence,
                      "the advice rests on little history");
  }
  return kGo;
}

}  // namespace snug::planner
