#pragma once

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/history.pb.h"

// `snug.dev/v1alpha1` UsageHistory.
namespace snug::apis {

absl::StatusOr<v1::UsageSummary> UsageSummaryFromJson(Json object);

}  // namespace snug::apis
