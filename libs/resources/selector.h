#pragma once

#include "snug/v1/workload.pb.h"

namespace snug {

// Whether the workload's selector matches the object's labels. An empty selector matches nothing.
bool Selects(const v1::Workload& workload, const v1::ObjectMeta& object);

}  // namespace snug
