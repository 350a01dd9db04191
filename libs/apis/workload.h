#pragma once

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/workload.pb.h"

namespace snug::apis {

// `kind` is passed because the items of a list do not carry theirs.
absl::StatusOr<v1::Workload> WorkloadFromJson(absl::string_view kind, Json object);

}  // namespace snug::apis
