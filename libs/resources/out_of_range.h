#pragma once

#include "snug/v1/pod.pb.h"

// Pods that the API server stores, but that Snug does not size.
namespace snug {

// Containers are looked up by name in their pod, its policy and its history, at a cost that would
// show beyond this.
inline constexpr int kMostContainers = 500;

inline bool HasTooManyContainers(const v1::Pod& pod) {
  return pod.containers_size() > kMostContainers;
}

// From 2^63-1 millicores or bytes on, neither Snug nor the scheduler can calculate with a size.
// This looks at the pod's spec and its status.
bool HasSizeOutOfRange(const v1::Pod& pod);
v1::Pod WithoutSizesOutOfRange(v1::Pod pod);

}  // namespace snug
