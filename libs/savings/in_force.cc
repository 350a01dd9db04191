#include "libs/savings/in_force.h"

#include "libs/planner/actions/resize.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/whole_pod.h"

namespace snug::savings {

v1::Pod InForce(const v1::Pod& pod) {
  v1::Pod actual = planner::AsItRuns(pod);
  for (int i = 0; i < pod.containers_size(); ++i) {
    // A kernel has no weight as small as a sleeper's request.
    if (pod.containers(i).activity() == v1::ACTIVITY_ASLEEP)
      *actual.mutable_containers(i) = pod.containers(i);
  }
  for (auto& [name, request] : *actual.mutable_pod_resources()->mutable_requests()) {
    if (pod.pod_in_force().requests().contains(name))
      request = pod.pod_in_force().requests().at(name);
  }
  if (!pod.has_pod_resources()) actual.clear_pod_resources();
  return actual;
}

ResourceList SavedBy(const v1::Pod& in_force) {
  v1::Pod sized = planner::WithWakingSizes(in_force);
  const ResourceList present = TotalRequests(sized);
  for (v1::Container& container : *sized.mutable_containers()) {
    if (container.has_original()) *container.mutable_resources() = container.original();
  }
  for (const auto& [name, first] : in_force.pod_original().requests())
    (*sized.mutable_pod_resources()->mutable_requests())[name] = first;
  const ResourceList first = TotalRequests(sized);
  ResourceList saved;
  for (const Resource resource : kResources)
    saved[NameOf(resource)] =
        FindOrZero(first, NameOf(resource)) - FindOrZero(present, NameOf(resource));
  return saved;
}

void AddPod(const v1::Pod& in_force, apis::SizeSums& sums) {
  v1::Pod sized = planner::WithWakingSizes(in_force);
  if (sized.has_pod_resources()) sized = AsOneContainer(sized);
  const ResourceList saved = SavedBy(in_force);
  for (const Resource resource : kResources) {
    bool is_limited = sums.pods == 0 || Of(sums.limits, resource) > 0;
    for (const v1::Container& container : sized.containers()) {
      if (!IsLongLived(container)) continue;
      const Size size = SizeOf(container.resources(), resource);
      Of(sums.requests, resource) += size.request.value_or(Quantity()).ToDouble();
      Of(sums.templates, resource) += size.request.value_or(Quantity()).ToDouble();
      Of(sums.limits, resource) += size.limit.value_or(Quantity()).ToDouble();
      is_limited = is_limited && size.limit;
    }
    Of(sums.templates, resource) += saved.at(NameOf(resource)).ToDouble();
    if (!is_limited) Of(sums.limits, resource) = 0;
  }
  ++sums.pods;
}

}  // namespace snug::savings
