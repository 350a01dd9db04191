#pragma once

#include "libs/sizing/plan.h"

namespace snug::sizing {

// The pod with each container as near its advice as the policy and the container's bounds allow.
// A container that changes for the first time remembers its original size. Requires a policy.
v1::Pod FitAdvice(const v1::Pod& pod, const Surroundings& around, bool stay_guaranteed,
                  Steps& steps);

}  // namespace snug::sizing
