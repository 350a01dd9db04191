#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "libs/resources/resource_list.h"
#include "snug/v1/limits.pb.h"

// ElasticQuota, which is the same in both of its API groups.
namespace snug::apis {

absl::StatusOr<v1::ElasticQuota> ElasticQuotaFromJson(Json object);
// Stands in for one that is malformed, with its `max` of CPU and memory where that is valid. Its
// use is not counted, so a `min` would be lent to others while it may be in use.
v1::ElasticQuota QuotaWithOnlyMax(Json object);

// A merge patch that makes `status.used` exactly `used`.
std::string UsedPatch(const v1::ElasticQuota& quota, const ResourceList& used);

}  // namespace snug::apis
