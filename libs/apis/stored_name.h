#pragma once

#include <string>

#include <absl/strings/string_view.h>

#include "libs/apis/kinds.h"

namespace snug::apis {

// The name of a workload's UsageHistory or SizingRecord, such as "deployment-web". It is a valid
// name whatever the workload is called. For a reference, use workloads::StoredName.
std::string StoredName(const Kind& stored, absl::string_view workload_kind,
                       absl::string_view workload_name);

}  // namespace snug::apis
