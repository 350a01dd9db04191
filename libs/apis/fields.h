#pragma once

#include <absl/status/statusor.h>
#include <nlohmann/json_fwd.hpp>

#include "libs/base/json.h"
#include "libs/resources/resource_list.h"
#include "snug/v1/meta.pb.h"

// Fields that every Kubernetes API spells the same way. An error begins with the field's path.
namespace snug::apis {

// A string, a bare number, or null for zero.
absl::StatusOr<Quantity> ReadQuantity(Json value);
// Reads the resource list `parent[field]`, if there is one.
absl::Status ReadQuantities(Json parent, absl::string_view field, QuantityMap& quantities);
absl::Status ReadRequirements(Json resources, v1::Requirements& requirements);
// Zero if there is none.
int64_t ReadUnixSeconds(Json timestamp);
// Leaves out the labels, which only pods need.
v1::ObjectMeta ReadMeta(Json object);

nlohmann::json WriteQuantities(const QuantityMap& quantities);
nlohmann::json WriteRequirements(const v1::Requirements& requirements);
// A merge patch that the server refuses unless the object is still the one that was read.
nlohmann::json GuardedPatch(const v1::ObjectMeta& meta);
// Compact. Never throws: bytes that are not UTF-8 are replaced.
std::string Serialize(const nlohmann::json& value);

}  // namespace snug::apis
