#pragma once

#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "libs/base/json.h"
#include "snug/v1/pod.pb.h"

// Writes to pods. A patch takes `pod` to `planned`, which has the same containers.
namespace snug::apis {

// A merge patch of a running pod's annotations; nothing if they need no change.
std::optional<std::string> AnnotationsPatch(const v1::Pod& pod, const v1::Pod& planned);

// A strategic merge patch for `pods/resize`, which silently drops annotations.
std::string ResizePatch(const v1::Pod& pod, const v1::Pod& planned);

// A merge patch of zeropod's status label, for any version of this very pod.
std::string StatusLabelPatch(const v1::Pod& pod, const std::string& container,
                             v1::Activity activity);

// The body that evicts this very pod, or only asks whether its disruption budget would allow it.
std::string EvictionOf(const v1::Pod& pod, bool only_ask);

// A strategic merge patch for a dry run. Pod Security judges an update as it would a new pod, but
// only if an image changes. Any other answer to this patch says nothing about the pod.
std::string PodSecurityProbe(const v1::Pod& pod);

inline bool ViolatesPodSecurity(absl::string_view message) {
  return absl::StrContains(message, "violates PodSecurity");
}

// Whether an error is that of an admission policy or a webhook, and not the API server's own.
inline bool IsPolicyRefusal(absl::string_view message) {
  return absl::StrContains(message, "ValidatingAdmissionPolicy") ||
         absl::StrContains(message, "admission webhook");
}

// A JSON Patch of sizes and annotations. `object` is the JSON that `pod` was read from.
std::string AdmissionPatch(Json object, const v1::Pod& pod, const v1::Pod& planned);

}  // namespace snug::apis
