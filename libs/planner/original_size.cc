#include "libs/planner/original_size.h"

#include <algorithm>

#include "libs/planner/targets/zeropod.h"

namespace snug::planner {

Size FirstSize(const v1::Container& container, Resource resource) {
  if (container.has_original()) return SizeOf(container.original(), resource);
  if (IsLeftBySleep(container, resource)) return {};
  // Upstream VPA may have boosted it.
  return SizeOf(container.boosted() && resource == Resource::kCpu ? container.before_boost()
                                                                  : container.resources(),
                resource);
}

v1::Pod WithoutGrowth(v1::Pod pod) {
  for (v1::Container& container : *pod.mutable_containers()) {
    for (const Resource resource : kResources) {
      const Size now = SizeOf(container.resources(), resource);
      const Size first = FirstSize(container, resource);
      SetSize(*container.mutable_resources(), resource,
              {std::min(now.request, first.request), std::min(now.limit, first.limit)});
    }
  }
  return pod;
}

void RememberOriginal(v1::Container& container) {
  v1::Requirements original;
  for (const Resource resource : kResources)
    SetSize(original, resource, FirstSize(container, resource));
  *container.mutable_original() = std::move(original);
}

}  // namespace snug::planner
