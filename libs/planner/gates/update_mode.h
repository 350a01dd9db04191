#pragma once

#include "libs/planner/step.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/kinds.h"

// The gates on whether the pod's autoscaler asks for anything.
namespace snug::planner {

inline Verdict NoPolicy(const PlanContext& context, const Draft& /*draft*/) {
  if (context.inputs.policy) return kGo;
  return HoldBack(Scope::kPolicy, Reason::kNoPolicy, "no autoscaler targets the pod");
}

inline Verdict UpdateMode(const PlanContext& context, const Draft& /*draft*/) {
  const v1::SizingPolicy& policy = context.policy();
  const bool applies = context.running() ? ResizesInPlace(policy) : IsOn(policy);
  if (applies || policy.mode() == v1::UPDATE_MODE_RECREATE) return kGo;
  return HoldBack(Scope::kAdvice, Reason::kUpdateMode,
                  "the mode of " + policy.meta().name() + " leaves it alone");
}

inline Verdict NoAdvice(const PlanContext& context, const Draft& /*draft*/) {
  if (!context.policy().status().advice().empty()) return kGo;
  return HoldBack(Scope::kAdvice, Reason::kNoAdvice,
                  context.policy().meta().name() + " has no advice yet");
}

inline Verdict JobUnderWay(const PlanContext& context, const Draft& /*draft*/) {
  if (!IsOrIsNamedAfter(context.pod.meta().controller(), workloads::kJob)) return kGo;
  return HoldBack(Scope::kAdvice, Reason::kUpdateMode, "a Job's pod is sized only at creation");
}

}  // namespace snug::planner
