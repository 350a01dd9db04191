#pragma once

#include "libs/planner/step.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/update_mode.h"

// When a step applies.
namespace snug::planner {

inline bool Always(const PlanContext& /*context*/, const Draft& /*draft*/) { return true; }

inline bool Running(const PlanContext& context, const Draft& /*draft*/) {
  return context.running();
}

// The pod has an autoscaler, and no gate has held it.
inline bool UnderPolicy(const PlanContext& context, const Draft& draft) {
  return context.inputs.policy && !draft.holds.Has(Scope::kPolicy);
}

inline bool UnderKatalyst(const PlanContext& context, const Draft& draft) {
  return UnderPolicy(context, draft) && context.policy().has_katalyst();
}

inline bool UnderVpa(const PlanContext& context, const Draft& draft) {
  return UnderPolicy(context, draft) && !context.policy().has_katalyst();
}

inline bool NewUnderVpa(const PlanContext& context, const Draft& draft) {
  return !context.running() && UnderVpa(context, draft);
}

inline bool RunningUnderVpa(const PlanContext& context, const Draft& draft) {
  return context.running() && UnderVpa(context, draft);
}

// Under Recreate, advice reaches a running pod through `Evict`.
inline bool Advised(const PlanContext& context, const Draft& draft) {
  return UnderVpa(context, draft) && (!context.running() || ResizesInPlace(context.policy())) &&
         !draft.holds.Has(Scope::kAdvice) && !draft.holds.Has(Scope::kAdvisedSizes);
}

// A wake-up is a resize anyway, so it goes straight to the newest size.
inline bool AdvisedInPlace(const PlanContext& context, const Draft& draft) {
  return context.running() && Advised(context, draft) && !IsWaking(context.pod);
}

}  // namespace snug::planner
