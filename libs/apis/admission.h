#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "libs/base/json.h"

namespace snug::apis {

// The request of an `admission.k8s.io/v1` AdmissionReview.
struct AdmissionRequest {
  JsonDocument review;
  std::string uid;
  std::string ns;
  bool creates_pod = false;
  bool dry_run = false;
  // Of the object itself; empty for a subresource.
  std::string api_version;
  std::string kind;
  Json object;
  Json old_object;  // Absent on creation.
  std::string field_manager;
};

// Fails only if there is no `uid` to answer to.
absl::StatusOr<AdmissionRequest> ReadAdmissionRequest(absl::string_view body);

// Allows the request unless there is a denial. Each part may be empty.
struct Verdict {
  std::string patch;
  std::string warning;
  std::string denial;
  // More warnings, which may be longer, as each ends with its cure.
  std::vector<std::string> mistakes;
};

std::string AdmissionResponse(const std::string& uid, const Verdict& verdict);

// A probe is a dry run of a pod with this annotation, which names an instance. That instance's
// mutator denies it with its state, so that no later check can refuse the pod and hide the answer.
inline constexpr absl::string_view kProbeAnnotation = "snug.dev/probe";
inline constexpr absl::string_view kProbeAnswer = "snug-mutator answers: ";
inline constexpr absl::string_view kProbeInSync = "in sync";

bool IsProbe(const AdmissionRequest& request, const std::string& instance);
Verdict AnswerProbe(const absl::Status& in_sync);

}  // namespace snug::apis
