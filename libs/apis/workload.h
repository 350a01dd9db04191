#pragma once

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/workload.pb.h"

namespace snug::apis {

// `kind` is passed because the items of a list do not carry theirs.
absl::StatusOr<v1::Workload> WorkloadFromJson(absl::string_view kind, Json object);
// From the scale subresource of a custom kind.
absl::StatusOr<v1::Workload> WorkloadFromScale(const std::string& kind, Json scale);
// Its name among the scales on the bus.
std::string ScaleName(const v1::ObjectRef& workload);

absl::StatusOr<v1::HorizontalScaler> HorizontalScalerFromJson(Json object);
absl::StatusOr<v1::Namespace> NamespaceFromJson(Json object);

}  // namespace snug::apis
