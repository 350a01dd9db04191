#pragma once

#include <span>

#include "libs/planner/step.h"

// Runs a list of steps.
namespace snug::planner {

// The steps before the first target run once, on the pod as it is, and so do the actions at the
// end. The steps between them make a draft:
//  - When a gate among them holds something, the draft is made again under that hold.
//  - One change can open the way for another, as when a sleeper makes headroom under a LimitRange.
//  So the draft is planned again until it no longer changes, and all of that takes one resize.
Draft RunSteps(std::span<const Step> steps, const PlanContext& context);

// After the first target, a gate must follow a bound or another gate. Elsewhere it would judge
// targets that are not sizes yet, or pull the actions before it into the draft.
constexpr bool HasGatesInPlace(std::span<const Step> steps) {
  bool drafting = false;
  Step::Kind last = Step::Kind::kGate;
  for (const Step& step : steps) {
    drafting = drafting || step.kind == Step::Kind::kTarget;
    if (drafting && step.kind == Step::Kind::kGate && last != Step::Kind::kBound &&
        last != Step::Kind::kGate)
      return false;
    last = step.kind;
  }
  return true;
}

// Stops at the first gate that would judge a draft, and so gives what the pod would want.
Draft RunUntilJudged(std::span<const Step> steps, const PlanContext& context, Holds holds);

}  // namespace snug::planner
