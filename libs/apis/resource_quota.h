#pragma once

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/limits.pb.h"

namespace snug::apis {

absl::StatusOr<v1::ResourceQuota> ResourceQuotaFromJson(Json object);
// Stands in for one that is too large, and binds every pod of its namespace.
v1::ResourceQuota QuotaWithoutScopes(Json object);

}  // namespace snug::apis
