#pragma once

#include "snug/v1/pod.pb.h"

namespace snug {

// Stands for `spec.resources` wherever sizes go by container. No container can have this name.
inline constexpr const char* kWholePod = "(pod)";

// A pod with pod-level resources, as if they were those of its only container. What only its
// containers request becomes overhead, so that the pod is charged the same.
v1::Pod AsOneContainer(const v1::Pod& pod);

inline bool IsOneContainerForAll(const v1::Pod& pod) {
  return pod.containers_size() == 1 && pod.containers(0).name() == kWholePod;
}

}  // namespace snug
