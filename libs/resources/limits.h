#pragma once

#include <optional>

#include "libs/resources/resource_list.h"
#include "libs/resources/size.h"
#include "snug/v1/pod.pb.h"

namespace snug {

// Unless the user sets a maximum, evidence raises a limit to at most this many times the
// template's.
inline constexpr int64_t kMostLimitGrowth = 8;

// The size that the container runs with, which may lag behind its spec.
inline const v1::Requirements& InForce(const v1::Container& container) {
  return container.has_in_force() ? container.in_force() : container.resources();
}

// Nothing if the container runs with no limit.
inline std::optional<Quantity> LimitInForce(const v1::Container& container, Resource resource) {
  return FindPositive(InForce(container).limits(), NameOf(resource));
}

inline bool IsAtCpuLimit(const v1::Container& container, int64_t millicores) {
  // Use that is throttled all the time reads a little below the limit.
  constexpr double kAtLimit = 0.95;
  const std::optional<Quantity> limit = LimitInForce(container, Resource::kCpu);
  return limit &&
         static_cast<double>(millicores) >= kAtLimit * static_cast<double>(limit->Millis());
}

}  // namespace snug
