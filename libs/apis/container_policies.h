#pragma once

#include <vector>

#include "libs/base/json.h"
#include "libs/base/status.h"

namespace snug::apis {

// The entries in the spec of a VPA of either API. They are searched for each container of each pod.
inline absl::StatusOr<std::vector<Json>> ReadContainerPolicies(Json spec) {
  constexpr size_t kMostEntries = 1000;
  std::vector<Json> entries = spec["resourcePolicy"]["containerPolicies"].Items();
  if (entries.size() <= kMostEntries) return entries;
  return Invalid("spec.resourcePolicy.containerPolicies has over ", kMostEntries, " entries");
}

}  // namespace snug::apis
