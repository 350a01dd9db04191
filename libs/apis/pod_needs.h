#pragma once

#include "libs/base/json.h"
#include "snug/kubernetes/v1/wire.pb.h"
#include "snug/v1/pod.pb.h"

namespace snug::apis {

// Both set `needs` and `hard_to_place`, once the pod's resources are read.
void ReadNeeds(Json object, v1::Pod& pod);
void ReadNeeds(const kubernetes::v1::Pod& object, v1::Pod& pod);

}  // namespace snug::apis
