#pragma once

#include <absl/status/statusor.h>
#include <nlohmann/json_fwd.hpp>

#include "libs/base/json.h"
#include "libs/resources/conditions.h"
#include "libs/resources/resource_list.h"
#include "snug/v1/meta.pb.h"

// Fields that every Kubernetes API spells the same way. An error begins with the field's path.
namespace snug::apis {

inline constexpr absl::string_view kPaused = "snug.dev/paused";
// A slip for that, which pauses too, as it is made in a hurry.
inline constexpr absl::string_view kPause = "snug.dev/pause";
inline constexpr absl::string_view kRestore = "snug.dev/restore";

// The value of that annotation.
absl::string_view RestoreValue(v1::Restore restore);

// Give it each label and annotation of an object. A pause or a restore that cannot be read pauses.
void ReadPause(absl::string_view key, absl::string_view value, bool is_label, v1::ObjectMeta& meta);

// A string, a bare number, or null for zero.
absl::StatusOr<Quantity> ReadQuantity(Json value, IfHuge if_huge = IfHuge::kRefuse);
// Reads the resource list `parent[field]`, if there is one.
absl::Status ReadQuantities(Json parent, absl::string_view field, QuantityMap& quantities,
                            IfHuge if_huge = IfHuge::kRefuse);
absl::Status ReadRequirements(Json resources, v1::Requirements& requirements,
                              IfHuge if_huge = IfHuge::kRefuse);
// Empty if it is not base64.
std::string ReadBytes(Json base64);
// Zero if there is none.
int64_t ReadUnixSeconds(Json timestamp);
// Leaves out the labels, which few kinds need.
v1::ObjectMeta ReadMeta(Json object);
// Without the versions, so that a change to a field that is not read is no change on the bus.
v1::ObjectMeta ReadUnversionedMeta(Json object);
void ReadLabels(Json object, v1::ObjectMeta& meta);
v1::ObjectRef ReadRef(Json ref);

ConditionList ReadConditions(Json status);

nlohmann::json WriteConditions(const ConditionList& conditions);
nlohmann::json WriteTime(int64_t unix_seconds);
nlohmann::json WriteQuantities(const QuantityMap& quantities);
nlohmann::json WriteRequirements(const v1::Requirements& requirements);
// A merge patch that the server refuses unless the object is still the one that was read. Without
// a version in `meta`, any version of that object will do.
nlohmann::json GuardedPatch(const v1::ObjectMeta& meta);
// The same, setting the status to `next`; nothing if that is what is stored.
std::optional<std::string> StatusPatch(const v1::ObjectMeta& meta, const nlohmann::json& stored,
                                       const nlohmann::json& next);
// Compact. Never throws: bytes that are not UTF-8 are replaced.
std::string Serialize(const nlohmann::json& value);

}  // namespace snug::apis
