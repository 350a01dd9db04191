#include "services/scaler/metrics/capacity.h"

#include "libs/resources/containers.h"
#include "libs/savings/in_force.h"
#include "libs/savings/outlook.h"

namespace snug::scaler {
namespace {

// Nothing unless every container has one.
std::optional<Quantity> SumOfTargets(const v1::SizingPolicy* policy, const v1::Pod& pod,
                                     Resource resource) {
  Quantity sum;
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container)) continue;
    const auto target =
        policy != nullptr ? savings::AdvisedRequest(*policy, container, resource, pod.meta().name())
                          : std::nullopt;
    if (!target) return std::nullopt;
    sum += *target;
  }
  return sum;
}

void Count(ResourceList& sum, const std::string& resource, const Quantity& term) {
  sum[resource] = sum[resource] + term;
}

Quantity Request(const v1::Requirements& requirements, const std::string& resource) {
  return Find(requirements.requests(), resource).value_or(Quantity());
}

}  // namespace

void Capacity::Add(const v1::Pod& as_asked, const v1::SizingPolicy* policy,
                   const v1::PodUsage* usage) {
  const v1::Pod pod = savings::InForce(as_asked);
  for (const auto& [name, saved] : savings::SavedBy(pod)) Count(freed, name, saved);
  const QuantityMap& pod_level = pod.pod_resources().requests();
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    if (!pod_level.contains(name)) continue;
    const Quantity request = FromProto(pod_level.at(name));
    Count(requested, name, request);
    Count(advised, name, SumOfTargets(policy, pod, resource).value_or(request));
  }
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container)) continue;
    const bool has_advice = policy != nullptr && container.activity() != v1::ACTIVITY_ASLEEP;
    for (const Resource resource : kResources) {
      const std::string& name = NameOf(resource);
      if (pod_level.contains(name)) continue;
      const Quantity request = Request(container.resources(), name);
      Count(requested, name, request);
      Count(advised, name,
            has_advice ? savings::AdvisedRequest(*policy, container, resource, pod.meta().name())
                             .value_or(request)
                       : request);
    }
  }
  if (usage == nullptr) return;
  for (const v1::ContainerUsage& container : usage->containers()) {
    Count(used, "cpu", FromAmount(Resource::kCpu, container.cpu_millicores()));
    Count(used, "memory", FromAmount(Resource::kMemory, container.memory_bytes()));
  }
}

}  // namespace snug::scaler
