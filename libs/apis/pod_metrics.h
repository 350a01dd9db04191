#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "libs/base/json.h"
#include "snug/v1/usage.pb.h"

namespace snug::apis {

// Reads one item of a `metrics.k8s.io` PodMetricsList. Values round up; a missing one stays unset.
// Refuses a sample dated well after `now`, which would make every later one look out of order.
absl::StatusOr<v1::PodUsage> UsageFromPodMetrics(Json item, absl::Time now);

}  // namespace snug::apis
