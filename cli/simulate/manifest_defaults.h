#pragma once

#include <nlohmann/json_fwd.hpp>

#include "libs/apis/kinds.h"

namespace snug::cli {

// Adds what the API server or the kubelet would, to an object that CheckManifest has passed. An HPA
// becomes one of autoscaling/v2.
void FillDefaults(const apis::Kind& kind, nlohmann::json& object);

}  // namespace snug::cli
