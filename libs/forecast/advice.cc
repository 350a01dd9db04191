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
  Model model;
  const ResourceSettings& settings;
  int64_t minimum;
  const v1::ContainerPolicy& policy;
  bool whole_cpus;

  // Whole MiB are only for looks, so they do not grow a container that asks for 10M.
  int64_t Rounded(int64_t amount, int64_t step) const {
    const int64_t asked = settings.template_request.value_or(0);
    const bool fits = model == Model::kSnug && resource == Resource::kMemory && step == kMebibyte &&
                      amount <= asked;
    return fits ? std::min(RoundUp(amount, step), asked) : RoundUp(amount, step);
  }

  int64_t Uncapped(int64_t amount) const {
    amount = Rounded(std::max(amount, minimum), settings.round_up_to);
    return whole_cpus && resource == Resource::kCpu ? RoundUp(amount, kMillicoresPerCore) : amount;
  }

  // A bound is rounded toward the inside, so that the advice is both whole and within it.
  int64_t Capped(int64_t amount) const {
    const int64_t whole =
        resource == Resource::kMemory && settings.round_up_to % kMebibyte == 0 ? kMebibyte : 1;
    const int64_t least = std::min(
        ToAmount(resource,
                 FindPositive(policy.min_allowed(), NameOf(resource)).value_or(Quantity())),
        kLargestAmount);
    amount = std::max(Uncapped(amount), Rounded(least, whole));

    const Quantity cap =
        FindPositive(policy.max_allowed(), NameOf(resource)).value_or(settings.max_allowed);
    if (cap.IsZero() || FromAmount(resource, amount) <= cap) return amount;
    int64_t most = ToAmount(resource, cap);
    if (FromAmount(resource, most) > cap && most > least) --most;
    // No whole MiB lies between bounds that are very close.
    const int64_t rounded = most / whole * whole;
    return rounded >= std::max<int64_t>(least, 1) ? rounded : most;
  }

  void Write(const Estimate& estimate, v1::ContainerAdvice& advice) const {
    const auto set = [this](QuantityMap& amounts, int64_t amount) {
      Set(amounts, NameOf(resource), FromAmount(resource, amount));
    };
    set(*advice.mutable_uncapped_target(), Uncapped(estimate.target));
    set(*advice.mutable_target(), Capped(estimate.target));
    set(*advice.mutable_lower_bound(), Capped(estimate.lower));
    set(*advice.mutable_upper_bound(), Capped(estimate.upper));
  }
};

}  // namespace

Settings SettingsFor(const Settings& flags, const v1::SizingPolicy& policy,
                     const std::string& container, int64_t advised_containers) {
  Settings settings = flags;
  settings.profile = ParseProfile(policy.profile()).value_or(flags.profile);
  settings.containers = std::max<int64_t>(advised_containers, 1);

  const v1::ContainerPolicy& own = PolicyFor(policy, container);
  if (own.has_oom_bump_ratio()) settings.oom_bump_ratio = own.oom_bump_ratio();
  if (own.has_oom_min_bump_bytes()) settings.oom_min_bump_bytes = own.oom_min_bump_bytes();
  if (own.memory_window_seconds() > 0) {
    settings.memory_window =
        absl::Seconds(own.memory_window_seconds()) * absl::FDivDuration(flags.hour, absl::Hours(1));
  }
  if (own.memory_window_count() > 0) settings.window_count = own.memory_window_count();
  return settings;
}

AdviceList Advise(const WorkloadHistory& history, const v1::SizingPolicy& policy) {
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
             .model = container.settings().model,
             .settings = container.settings().For(resource),
             .minimum = container.settings().Minimum(resource),
             .policy = container_policy,
             .whole_cpus = container.settings().allow_whole_cpus &&
                           absl::c_linear_search(policy.whole_cpu_containers(), name)}
          .Write(*estimate, advice);
    }
  }
  return list;
}

}  // namespace snug::forecast
