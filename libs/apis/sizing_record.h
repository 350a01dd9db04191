#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/record.pb.h"

// `snug.dev/v1alpha1` SizingRecord.
namespace snug::apis {

absl::StatusOr<v1::SizingRecord> RecordFromJson(Json object);

// The object to create. It is deleted with `owner`.
std::string NewRecord(const v1::SizingRecord& record, const v1::SizingPolicy& owner);
// A merge patch that replaces the version in `record.meta`.
std::string RecordPatch(const v1::SizingRecord& record);

}  // namespace snug::apis
