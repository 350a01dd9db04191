#include "libs/planner/previous/gates/thresholds.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>

#include "libs/planner/previous/targets/target_size.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"

namespace snug::previous {
namespace {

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

double RequestOf(const v1::Container& container, Resource resource) {
  return SizeOf(container.resources(), resource).request.value_or(Quantity()).ToDouble();
}

double Distance(double from, double to) {
  constexpr double kOneMilli = 0.001;
  return std::abs(from - to) / std::max(from, kOneMilli);
}

bool HadQuickKill(const v1::Pod& pod, const v1::SizingPolicy& policy,
                  const v1::Settings& settings) {
  const absl::Duration quick = policy.has_quick_oom_seconds()
                                   ? absl::Seconds(policy.quick_oom_seconds())
                                   : FromProto(settings.quick_oom());
  return absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    const v1::KilledRun& run = container.oom_kill();
    return container.has_oom_kill() && !PolicyFor(policy, container.name()).off() &&
           absl::Seconds(run.killed_unix_seconds()) - absl::Seconds(run.started_unix_seconds()) <
               quick;
  });
}

bool Meets(const v1::ChangeRequirement& requirement, const v1::Container& container,
           const v1::Container& advised) {
  return absl::c_any_of(kResources, [&](Resource resource) {
    const double change = RequestOf(advised, resource) - RequestOf(container, resource);
    return absl::c_linear_search(requirement.resources(), NameOf(resource)) &&
           (requirement.higher() ? change > 0 : change < 0);
  });
}

}  // namespace

bool IsOffTarget(const v1::Pod& pod, const v1::SizingPolicy& policy) {
  return absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    return absl::c_any_of(kResources, [&](Resource resource) {
      return IsOutsideBounds(policy, container, resource);
    });
  });
}

bool IsDue(const v1::Pod& pod, const v1::Pod& advised, const v1::SizingPolicy& policy,
           const v1::Settings& settings, double least_move, absl::Time now) {
  double difference = 0;
  for (const Resource resource : kResources) {
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (!IsOutsideBounds(policy, pod.containers(i), resource)) continue;
      const v1::Container& after = advised.containers(i);
      if (!IsOutsideBounds(policy, after, resource) ||
          Distance(RequestOf(pod.containers(i), resource), RequestOf(after, resource)) > least_move)
        return true;
    }
    difference +=
        Distance(AdvisedTotal(pod, policy, resource), AdvisedTotal(advised, policy, resource));
  }
  const bool old = pod.started_unix_seconds() != 0 &&
                   Since(pod.started_unix_seconds(), now) >= FromProto(settings.pod_age());
  return (old && difference >= settings.pod_update_threshold()) ||
         (HadQuickKill(pod, policy, settings) && difference > least_move);
}

bool LimitLags(const v1::Pod& pod, const v1::Pod& advised, const v1::Settings& settings) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    const Size from = SizeOf(pod.containers(i).resources(), Resource::kMemory);
    const Size to = SizeOf(advised.containers(i).resources(), Resource::kMemory);
    if (!pod.containers(i).has_original() || !from.limit || !from.request || !to.limit ||
        !to.request)
      continue;
    const double with_request =
        from.limit->ToDouble() * std::min(1.0, to.request->ToDouble() / from.request->ToDouble());
    if (to.limit->ToDouble() < with_request * (1 - settings.pod_update_threshold())) return true;
  }
  return false;
}

std::optional<Remark> UnmetRequirement(const v1::Pod& pod, const v1::Pod& advised,
                                       const v1::SizingPolicy& policy) {
  if (policy.change_requirements().empty()) return std::nullopt;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    if (FindNamed(policy.status().advice(), container.name()) == nullptr) continue;
    const bool lacks_request = absl::c_any_of(kResources, [&](Resource resource) {
      return !SizeOf(container.resources(), resource).request;
    });
    const auto met = [&](const v1::ChangeRequirement& each) {
      return Meets(each, container, advised.containers(i));
    };
    if (lacks_request || absl::c_all_of(policy.change_requirements(), met)) return std::nullopt;
  }
  return Remark{Reason::kUpdateMode, "",
                "the change does not meet the evictionRequirements of " + policy.meta().name()};
}

}  // namespace snug::previous
