#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/policy.pb.h"

// `autoscaling.k8s.io/v1` VerticalPodAutoscaler.
namespace snug::apis {

absl::StatusOr<v1::SizingPolicy> PolicyFromVpa(Json object);

// Stands in for a VPA, or Katalyst's, that cannot be read. It keeps its target and changes no pod.
v1::SizingPolicy PolicyWithoutRules(Json object);

// A merge patch that gives the VPA this status.
std::string VpaStatusPatch(const v1::ObjectMeta& vpa, const v1::PolicyStatus& status);

// As in `updateMode`.
absl::string_view VpaModeName(v1::UpdateMode mode);

}  // namespace snug::apis
