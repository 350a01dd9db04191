#pragma once

#include <absl/strings/string_view.h>

#include "libs/base/object_key.h"
#include "snug/v1/pod.pb.h"

namespace snug {

// The entry with that name in any list of per-container messages, or null.
template <typename Entry>
const Entry* FindNamed(const google::protobuf::RepeatedPtrField<Entry>& entries,
                       absl::string_view name) {
  for (const Entry& entry : entries) {
    if (entry.name() == name) return &entry;
  }
  return nullptr;
}

inline ObjectKey KeyOf(const v1::ObjectMeta& meta) {
  return {.ns = meta.namespace_(), .name = meta.name()};
}

// An entry of `spec.containers`.
inline bool IsRegular(const v1::Container& container) {
  return container.role() == v1::CONTAINER_ROLE_UNSPECIFIED;
}

// A container that runs for as long as its pod does.
inline bool IsLongLived(const v1::Container& container) {
  return IsRegular(container) || container.role() == v1::CONTAINER_ROLE_SIDECAR;
}

}  // namespace snug
