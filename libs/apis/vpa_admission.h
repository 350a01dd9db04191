#pragma once

#include "libs/apis/admission.h"

namespace snug::apis {

// Denies a VerticalPodAutoscaler that upstream's webhook would deny, and names every bad field.
// Fills in a missing update policy, and warns of what is deprecated or has no effect.
Verdict ValidateVpaObject(Json object);

}  // namespace snug::apis
