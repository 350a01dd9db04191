#pragma once

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/pod.pb.h"

namespace snug::apis {

// Both give the same message for the same pod, which pod_decoders_test.cc holds them to. An
// annotation that cannot be read is no error: the message says so, and the planner holds back only
// what depends on it.
absl::StatusOr<v1::Pod> PodFromJson(Json object);
// Takes the bare message, without Kubernetes' envelope.
absl::StatusOr<v1::Pod> PodFromProtobuf(absl::string_view bytes);

}  // namespace snug::apis
