#include "libs/resources/container_policy.h"

#include <algorithm>

namespace snug {

const v1::ContainerPolicy& PolicyFor(const v1::SizingPolicy& policy, absl::string_view container) {
  const v1::ContainerPolicy* fallback = &v1::ContainerPolicy::default_instance();
  for (const v1::ContainerPolicy& entry : policy.containers()) {
    if (entry.name() == container) return entry;
    if (entry.name() == "*") fallback = &entry;
  }
  return *fallback;
}

bool Controls(const v1::ContainerPolicy& policy, Resource resource) {
  return !policy.off() &&
         !(resource == Resource::kCpu ? policy.leaves_cpu() : policy.leaves_memory());
}

Quantity ClampToAllowed(const v1::ContainerPolicy& policy, Resource resource, Quantity value) {
  const std::string& name = NameOf(resource);
  if (const auto min = FindPositive(policy.min_allowed(), name)) value = std::max(value, *min);
  if (const auto max = FindPositive(policy.max_allowed(), name)) value = std::min(value, *max);
  return value;
}

}  // namespace snug
