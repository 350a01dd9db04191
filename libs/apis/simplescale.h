#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/factors.pb.h"

// simplescale's two kinds. A spec that is not valid is no error here: its `problem` says why, for a
// condition. The patches are merge patches, and there is none if it would change nothing.
namespace snug::apis {

absl::StatusOr<v1::ScaleFactor> ScaleFactorFromJson(Json object);
absl::StatusOr<v1::FieldScaler> FieldScalerFromJson(Json object);
// Only what says which workloads it reaches.
v1::FieldScaler FieldScalerWithoutPolicies(Json object);

std::optional<std::string> DefaultsPatch(const v1::ScaleFactor& factor);
std::optional<std::string> StatusPatch(const v1::ScaleFactor& factor,
                                       const v1::ScaleFactorStatus& status);
std::optional<std::string> StatusPatch(const v1::FieldScaler& scaler,
                                       const v1::FieldScalerStatus& status);

}  // namespace snug::apis
