#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "libs/base/json.h"

namespace snug::apis {

// The request of an `admission.k8s.io/v1` AdmissionReview.
struct AdmissionRequest {
  JsonDocument review;
  std::string uid;
  std::string ns;
  bool creates_pod = false;
  Json object;
};

// Fails only if there is no `uid` to answer to.
absl::StatusOr<AdmissionRequest> ReadAdmissionRequest(absl::string_view body);

// A review that allows the request, with the JSON Patch unless that is empty.
std::string AllowResponse(const std::string& uid, const std::string& patch);

}  // namespace snug::apis
