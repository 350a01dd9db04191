#include "libs/sizing/pace.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>

#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"

namespace snug::sizing {
namespace {

// The container's advice, if that has a target for the resource and the policy controls it.
const v1::ContainerAdvice* AdviceFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                     Resource resource) {
  const v1::ContainerAdvice* advice = FindNamed(policy.status().advice(), container.name());
  const bool applies = advice != nullptr && IsLongLived(container) &&
                       FindPositive(advice->target(), NameOf(resource)) &&
                       Controls(PolicyFor(policy, container.name()), resource);
  return applies ? advice : nullptr;
}

bool IsOutsideBounds(const v1::SizingPolicy& policy, const v1::Container& container,
                     Resource resource) {
  const v1::ContainerAdvice* advice = AdviceFor(policy, container, resource);
  if (advice == nullptr) return false;
  const std::optional<Quantity> request = SizeOf(container.resources(), resource).request;
  if (!request) return true;
  const v1::ContainerPolicy& allowed = PolicyFor(policy, container.name());
  const auto bound = [&](const QuantityMap& bounds) {
    return ClampToAllowed(allowed, resource,
                          FindPositive(bounds, NameOf(resource)).value_or(*request));
  };
  return *request < bound(advice->lower_bound()) || *request > bound(advice->upper_bound());
}

double AdvisedTotal(const v1::Pod& pod, const v1::SizingPolicy& policy, Resource resource) {
  Quantity total;
  for (const v1::Container& container : pod.containers()) {
    if (AdviceFor(policy, container, resource) == nullptr) continue;
    total += SizeOf(container.resources(), resource).request.value_or(Quantity());
  }
  return total.ToDouble();
}

}  // namespace

bool IsDue(const v1::Pod& pod, const v1::Pod& advised, const v1::SizingPolicy& policy,
           const Pace& pace, absl::Time now) {
  constexpr double kOneMilli = 0.001;
  double difference = 0;
  for (const Resource resource : kResources) {
    for (const v1::Container& container : pod.containers()) {
      if (IsOutsideBounds(policy, container, resource)) return true;
    }
    const double present = AdvisedTotal(pod, policy, resource);
    difference +=
        std::abs(present - AdvisedTotal(advised, policy, resource)) / std::max(present, kOneMilli);
  }

  const bool quick_oom = absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    const v1::KilledRun& run = container.oom_kill();
    return container.has_oom_kill() && !PolicyFor(policy, container.name()).off() &&
           absl::Seconds(run.killed_unix_seconds()) - absl::Seconds(run.started_unix_seconds()) <
               pace.quick_oom;
  });
  if (quick_oom) return difference > 0;
  return pod.started_unix_seconds() != 0 && difference >= pace.difference &&
         now - absl::FromUnixSeconds(pod.started_unix_seconds()) >= pace.pod_age;
}

}  // namespace snug::sizing
