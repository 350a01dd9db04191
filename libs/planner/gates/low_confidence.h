#pragma once

#include <algorithm>

#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/step.h"
#include "libs/resources/conditions.h"

namespace snug::planner {

inline Verdict LowConfidence(const PlanContext& context, const Draft& /*draft*/) {
  for (const v1::Condition& condition : context.policy().status().conditions()) {
    if (condition.type() != "LowConfidence" || condition.status() != "True") continue;
    if (condition.reason() != kNoWorkingDayReason)
      return HoldBack(Scope::kShrinks, Reason::kLowConfidence,
                      "the advice rests on little history");
    // Such an HPA answers Monday's load with new pods, which bring new nodes.
    if (std::ranges::none_of(context.inputs.other_owners, IsCpuTarget))
      return HoldBack(Scope::kShrinks, Reason::kLowConfidence,
                      "the advice has yet to see a working day");
  }
  return kGo;
}

}  // namespace snug::planner
