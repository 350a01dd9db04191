#include "simulation/pod.h"

#include <algorithm>

#include "libs/apis/pod_annotations.h"
#include "libs/resources/pod_totals.h"

namespace snug::simulation {

Amounts Amounts::Of(const ResourceList& list) {
  // Far more than any node has, and small enough to add up.
  constexpr int64_t kMost = int64_t{1} << 48;
  return {.cpu = std::min(FindOrZero(list, NameOf(Resource::kCpu)).Millis(), kMost),
          .memory = std::min(FindOrZero(list, NameOf(Resource::kMemory)).Units(), kMost)};
}

void Pod::CountRequests() {
  other_requests = IsFinished() ? ResourceList() : ChargedRequests(object);
  charged = Amounts::Of(other_requests);
  if (!resizing || IsFinished()) allocated = charged;
  // Few manifests of a node state its disk.
  for (const char* name : {"cpu", "memory", "ephemeral-storage"}) other_requests.erase(name);
  std::erase_if(other_requests, [](const auto& request) { return request.second.IsZero(); });
  for (Container& container : containers)
    container.request = Amounts::Of(object.containers(container.index).resources().requests());
}

v1::Pod Pod::Published() const {
  v1::Pod pod = object;
  apis::ReadAnnotations(
      [&](absl::string_view key) -> std::optional<absl::string_view> {
        const auto found = annotations.find(std::string(key));
        if (found == annotations.end()) return std::nullopt;
        return found->second;
      },
      pod);
  return pod;
}

}  // namespace snug::simulation
