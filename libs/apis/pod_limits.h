#pragma once

#include "snug/v1/pod.pb.h"

namespace snug::apis {

// A pod's author chooses how much there is of some fields, and every service keeps them and
// compares them with each node. This shortens free text and makes it UTF-8. If the labels and the
// placement are still too large, it drops them and notes a `problem`. The pod's sizes always stay.
void KeepWithinLimits(v1::Pod& pod);

}  // namespace snug::apis
