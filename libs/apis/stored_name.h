#pragma once

#include <string>

#include <absl/strings/string_view.h>
#include <nlohmann/json_fwd.hpp>

#include "libs/apis/kinds.h"
#include "libs/base/json.h"
#include "snug/v1/meta.pb.h"

namespace snug::apis {

// The name of a workload's UsageHistory or SizingRecord, such as "deployment-web". It is a valid
// name whatever the workload is called. For a reference, use workloads::StoredName.
std::string StoredName(const Kind& stored, absl::string_view workload_kind,
                       absl::string_view workload_name);

// The workload of such an object. The group of a custom kind is in an annotation, as an older CRD
// would prune it from `spec.targetRef`.
v1::ObjectRef ReadStoredTarget(Json object);
void NoteTargetGroup(const v1::ObjectRef& target, nlohmann::json& object);

}  // namespace snug::apis
