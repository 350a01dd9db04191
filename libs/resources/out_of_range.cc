#include "libs/resources/out_of_range.h"

#include <algorithm>
#include <limits>

#include "libs/resources/size.h"

namespace snug {
namespace {

bool IsOutOfRange(const QuantityMap& quantities, Resource resource) {
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  const auto found = quantities.find(NameOf(resource));
  return found != quantities.end() &&
         found->second.units() >= (resource == Resource::kCpu ? kLargest / 1000 : kLargest);
}

bool AnyOutOfRange(const QuantityMap& quantities) {
  return !quantities.empty() && std::ranges::any_of(kResources, [&](Resource resource) {
    return IsOutOfRange(quantities, resource);
  });
}

bool AnyOutOfRange(const v1::Requirements& sizes) {
  return AnyOutOfRange(sizes.requests()) || AnyOutOfRange(sizes.limits());
}

void Drop(QuantityMap& quantities) {
  for (const Resource resource : kResources) {
    if (IsOutOfRange(quantities, resource)) quantities.erase(NameOf(resource));
  }
}

void Drop(v1::Requirements& sizes) {
  Drop(*sizes.mutable_requests());
  Drop(*sizes.mutable_limits());
}

}  // namespace

bool HasSizeOutOfRange(const v1::Pod& pod) {
  return AnyOutOfRange(pod.overhead()) || AnyOutOfRange(pod.pod_resources()) ||
         AnyOutOfRange(pod.pod_allocated()) || AnyOutOfRange(pod.pod_in_force()) ||
         std::ranges::any_of(pod.containers(), [](const v1::Container& container) {
           return AnyOutOfRange(container.resources()) || AnyOutOfRange(container.in_force()) ||
                  AnyOutOfRange(container.allocated());
         });
}

v1::Pod WithoutSizesOutOfRange(v1::Pod pod) {
  Drop(*pod.mutable_overhead());
  if (pod.has_pod_resources()) Drop(*pod.mutable_pod_resources());
  Drop(*pod.mutable_pod_allocated());
  if (pod.has_pod_in_force()) Drop(*pod.mutable_pod_in_force());
  for (v1::Container& container : *pod.mutable_containers()) {
    Drop(*container.mutable_resources());
    if (container.has_in_force()) Drop(*container.mutable_in_force());
    Drop(*container.mutable_allocated());
  }
  return pod;
}

}  // namespace snug
