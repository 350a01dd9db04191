#include "libs/resources/first_size.h"

#include <algorithm>

#include "libs/resources/containers.h"

namespace snug {

Quantity UsualFloor(Resource resource) {
  return FromAmount(resource, resource == Resource::kCpu ? 1 : 1024);
}

bool IsAtFloor(const v1::Container& container, Resource resource) {
  const std::optional<Quantity> request =
      FindPositive(container.resources().requests(), NameOf(resource));
  return request && (*request <= UsualFloor(resource) ||
                     request <= Find(container.raised_floor(), NameOf(resource)));
}

bool IsLeftBySleep(const v1::Container& container, Resource resource) {
  return container.activity() != v1::ACTIVITY_UNSPECIFIED && IsAtFloor(container, resource);
}

Size FirstSize(const v1::Container& container, Resource resource) {
  if (container.has_original()) return SizeOf(container.original(), resource);
  if (IsLeftBySleep(container, resource)) return {};
  // Upstream VPA may have boosted it.
  return SizeOf(container.boosted() && resource == Resource::kCpu ? container.before_boost()
                                                                  : container.resources(),
                resource);
}

v1::Pod WithFirstSizes(v1::Pod pod) {
  for (v1::Container& container : *pod.mutable_containers()) {
    v1::Requirements first = container.resources();
    for (const Resource resource : kResources)
      SetSize(first, resource, FirstSize(container, resource));
    *container.mutable_resources() = std::move(first);
    container.clear_in_force();
    container.clear_allocated();
  }
  if (pod.has_pod_original()) *pod.mutable_pod_resources() = pod.pod_original();
  pod.clear_pod_in_force();
  pod.clear_pod_allocated();
  return pod;
}

Quantity FirstTotal(const v1::Pod& pod, Resource resource, std::optional<Quantity> Size::* side) {
  Quantity sum;
  for (const v1::Container& container : pod.containers()) {
    if (IsLongLived(container)) sum += (FirstSize(container, resource).*side).value_or(Quantity());
  }
  const v1::Requirements& whole = pod.has_pod_original() ? pod.pod_original() : pod.pod_resources();
  return std::max(sum, (SizeOf(whole, resource).*side).value_or(sum));
}

}  // namespace snug
