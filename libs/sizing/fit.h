#pragma once

#include "libs/resources/quantity.h"
#include "libs/sizing/plan.h"

namespace snug::sizing {

// The pod with each container as near its advice as the policy and the container's bounds allow.
// A container that changes for the first time remembers its original size. Requires a policy.
v1::Pod FitAdvice(const v1::Pod& pod, const Surroundings& around, bool stay_guaranteed,
                  Steps& steps);

Step AdvisedStep(const v1::Container& container, const v1::Requirements& after,
                 const v1::SizingPolicy& policy);
// Unless the container already has an original size, its present one becomes that.
void RememberOriginal(v1::Container& container);

// The lowest memory limit that a running container may be given; nothing without fresh use.
std::optional<Quantity> SafeMemoryLimit(const std::string& container, const Surroundings& around);

}  // namespace snug::sizing
