#pragma once

#include <array>
#include <optional>
#include <string>

#include "libs/base/json.h"
#include "snug/v1/policy.pb.h"

// The labels and annotations that enrol workloads, and the VPAs that Snug makes for them.
namespace snug::apis {

inline constexpr const char* kModeLabel = "snug.dev/mode";
inline constexpr const char* kProfileAnnotation = "snug.dev/profile";
inline constexpr const char* kMinCpuAnnotation = "snug.dev/min-cpu";
inline constexpr const char* kMinMemoryAnnotation = "snug.dev/min-memory";
inline constexpr const char* kSkipAnnotation = "snug.dev/skip-containers";
inline constexpr const char* kLimitsAnnotation = "snug.dev/limits";
inline constexpr const char* kRaiseOnly = "raise-only";
inline constexpr const char* kProportional = "proportional";
// These also count for a VPA of the user's, and may be set on it.
inline constexpr const char* kMaxCpuAnnotation = "snug.dev/max-cpu";
inline constexpr const char* kMaxMemoryAnnotation = "snug.dev/max-memory";
inline constexpr const char* kQosAnnotation = "snug.dev/qos";
inline constexpr const char* kRuntimeAnnotation = "snug.dev/runtime";
inline constexpr const char* kHpaAnnotation = "snug.dev/hpa";
inline constexpr const char* kSizeByAnnotation = "snug.dev/size-by";
inline constexpr const char* kShrinkWindowAnnotation = "snug.dev/shrink-window";
inline constexpr const char* kRestartWindowAnnotation = "snug.dev/restart-window";
// This one also counts on the controls' Lease, and the latest that applies to a pod wins.
inline constexpr const char* kFrozenUntilAnnotation = "snug.dev/frozen-until";
inline constexpr std::array kLimitAnnotations{
    kMaxCpuAnnotation,       kMaxMemoryAnnotation,     kQosAnnotation,
    kRuntimeAnnotation,      kHpaAnnotation,           kSizeByAnnotation,
    kShrinkWindowAnnotation, kRestartWindowAnnotation, kFrozenUntilAnnotation};
// These count only for the VPAs that the label makes.
inline constexpr std::array kEnrolmentAnnotations{kProfileAnnotation, kMinCpuAnnotation,
                                                  kMinMemoryAnnotation, kSkipAnnotation,
                                                  kLimitsAnnotation};
// The values of `snug.dev/size-by` that are not the key of a label.
inline constexpr const char* kByOrdinal = "ordinal";
inline constexpr const char* kByWorkload = "workload";

inline constexpr const char* kEnrolledLabel = "snug.dev/enrolled";
// The mode of such a VPA, where its CRD is too old for it.
inline constexpr const char* kUpdateModeAnnotation = "snug.dev/update-mode";

using EnrolmentAnnotations = google::protobuf::Map<std::string, std::string>;

// Of a namespace or a workload.
void ReadEnrolment(Json object, EnrolmentAnnotations& annotations);

// Such as "snug-deployment-web". A custom workload's may have the name in enrolled_name.h instead.
// A copy under any other name is not Snug's.
std::string EnrolledVpaName(const v1::ObjectRef& target);

// A new object if `policy.meta` has no UID, and else a merge patch of that version of it. With
// `mode_in_annotation` its spec says Initial, which every CRD has and under which nobody evicts.
std::string EnrolledVpaToJson(const v1::SizingPolicy& policy, const std::string& target_uid,
                              bool mode_in_annotation);

}  // namespace snug::apis
