#pragma once

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/limits.pb.h"

namespace snug::apis {

absl::StatusOr<v1::LimitRange> LimitRangeFromJson(Json object);
// Stands in for one that names too many resources.
v1::LimitRange LimitRangeOnCpuAndMemory(Json object);

}  // namespace snug::apis
