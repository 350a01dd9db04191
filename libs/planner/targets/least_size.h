#pragma once

#include <string>

#include "libs/planner/step.h"

namespace snug::planner {

// A size below which one resource of a container does not go. Either part may be unset.
struct LeastSize {
  Size size;
  Reason cause;
  std::string why;
};

// Raises `target` to it, if the policy and its mode allow that.
void RaiseTo(const LeastSize& least, const v1::Container& container, Resource resource,
             const PlanContext& context, ResourceTarget& target);

// Keeps containers at the size that they had before a shrink that did harm.
void RollBack(const PlanContext& context, Draft& draft);

// Keeps what others take from the template: the owner's limit, a runtime's heap, and the request or
// the scale point by which an HPA counts. It comes back at once if it was lowered.
void KeepWhatIsReliedOn(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
