#include "libs/forecast/advice.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "libs/resources/container_policy.h"

namespace snug::forecast {
namespace {

constexpr int64_t kMillicoresPerCore = 1000;

int64_t RoundUp(int64_t amount, int64_t step) { return (amount + step - 1) / step * step; }

// Turns one container's estimate for one resource into advice.
struct Shaper {
  Resource resource;
  const ResourceSettings& settings;
  const v1::ContainerPolicy& policy;
  double share_of_pod;
  bool whole_cpus;

  Quantity Uncapped(int64_t amount) const {
    const auto floor =
        static_cast<int64_t>(static_cast<double>(settings.pod_minimum) * share_of_pod);
    amount = RoundUp(std::max(amount, floor), settings.round_up_to);
    if (whole_cpus && resource == Resource::kCpu) amount = RoundUp(amount, kMillicoresPerCore);
    return FromAmount(resource, amount);
  }

  Quantity Capped(int64_t amount) const {
    const Quantity allowed = ClampToAllowed(policy, resource, Uncapped(amount));
    if (settings.max_allowed.IsZero() || FindPositive(policy.max_allowed(), NameOf(resource))) {
      return allowed;
    }
    return std::min(allowed, settings.max_allowed);
  }

  void Write(const Estimate& estimate, v1::ContainerAdvice& advice) const {
    const std::string& name = NameOf(resource);
    Set(*advice.mutable_uncapped_target(), name, Uncapped(estimate.target));
    Set(*advice.mutable_target(), name, Capped(estimate.target));
    Set(*advice.mutable_lower_bound(), name, Capped(estimate.lower));
    Set(*advice.mutable_upper_bound(), name, Capped(estimate.upper));
  }
};

}  // namespace

AdviceList Advise(const WorkloadHistory& history, const v1::SizingPolicy& policy,
                  const Settings& settings) {
  const auto advised = std::ranges::count_if(
      history, [&](const auto& container) { return !PolicyFor(policy, container.first).off(); });
  AdviceList list;
  for (const auto& [name, container] : history) {
    const v1::ContainerPolicy& container_policy = PolicyFor(policy, name);
    if (container_policy.off()) continue;
    v1::ContainerAdvice& advice = *list.Add();
    advice.set_name(name);
    for (const Resource resource : kResources) {
      const std::optional<Estimate> estimate = container.EstimateFor(resource);
      if (!estimate || !Controls(container_policy, resource)) continue;
      Shaper{.resource = resource,
             .settings = settings.For(resource),
             .policy = container_policy,
             .share_of_pod = 1.0 / static_cast<double>(advised),
             .whole_cpus = settings.allow_whole_cpus &&
                           absl::c_linear_search(policy.whole_cpu_containers(), name)}
          .Write(*estimate, advice);
    }
  }
  return list;
}

}  // namespace snug::forecast
