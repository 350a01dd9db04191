#pragma once

#include <absl/status/statusor.h>

#include "libs/apis/kinds.h"
#include "libs/base/json.h"
#include "snug/v1/saved_history.pb.h"

namespace snug::apis {

// Read once for each workload, and never written.
inline constexpr Kind kCheckpoint{"autoscaling.k8s.io/v1", "VerticalPodAutoscalerCheckpoint",
                                  "verticalpodautoscalercheckpoints"};

absl::StatusOr<v1::Checkpoint> CheckpointFromJson(Json object);

}  // namespace snug::apis
