#include "libs/planner/original_size.h"

#include <algorithm>

#include "libs/resources/first_size.h"

namespace snug::planner {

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
