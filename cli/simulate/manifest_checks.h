#pragma once

#include <absl/status/status.h>

#include "libs/apis/kinds.h"
#include "libs/base/json.h"

namespace snug::cli {

// Refuses what the API server would refuse, in the fields that a simulation reads. It takes an
// object before its defaults are filled in. An error begins with the field's path.
absl::Status CheckManifest(const apis::Kind& kind, Json object);

}  // namespace snug::cli
