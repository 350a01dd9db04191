#pragma once

#include <absl/strings/string_view.h>

#include "snug/v1/pod.pb.h"

// What the words in a pod mean, in either encoding.
namespace snug::apis {

inline constexpr absl::string_view kCrashLoop = "CrashLoopBackOff";
inline constexpr absl::string_view kSucceeded = "Succeeded";

inline bool IsOwnScheduler(absl::string_view name) {
  return !name.empty() && name != "default-scheduler";
}

inline v1::ContainerRole RoleOfInitContainer(absl::string_view restart_policy) {
  return restart_policy == "Always" ? v1::CONTAINER_ROLE_SIDECAR : v1::CONTAINER_ROLE_INIT;
}

// Whether it needs something of a node but CPU, memory and scratch space, such as a device.
bool AsksForOtherResources(const v1::Pod& pod);

v1::PodPhase ReadPhase(absl::string_view phase);
// For each container of a pod that has succeeded.
void NoteSuccess(int64_t finished_unix_seconds, v1::Pod& pod);
void ReadPodCondition(absl::string_view type, absl::string_view status, absl::string_view reason,
                      int64_t since_unix_seconds, v1::Pod& pod);
// From `status.reason` and `status.message`, once the containers are read.
void ReadEviction(absl::string_view reason, absl::string_view message, v1::Pod& pod);

}  // namespace snug::apis
