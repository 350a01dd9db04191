#include "simulation/upstream_rules.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/algorithm/container.h>

#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/limits.h"

namespace snug::simulation::upstream {
namespace {

constexpr Seconds kOldPod = kMinute * 60 * 12;
constexpr Seconds kQuickOom = 10 * kMinute;
constexpr double kLeastDifference = 0.1;

// Brings recommended values for one resource of one container within its LimitRange and its policy.
class Capper {
 public:
  Capper(const v1::Container& container, Resource resource, const Recommendation& recommendation)
      : resource_(resource),
        size_(SizeOf(InForce(container), resource)),
        policy_(PolicyFor(recommendation.vpa, container.name())),
        range_(planner::ContainerRange(recommendation.limit_ranges, resource)) {
    if (size_.limit && size_.limit->IsZero()) size_.limit.reset();
  }

  const Size& size() const { return size_; }

  std::optional<Quantity> Request(const QuantityMap& recommended) const {
    const std::string& name = NameOf(resource_);
    std::optional<Quantity> value = Find(recommended, name);
    if (!value) return value;
    value = std::max({value, range_.min, RequestAt(range_.min)});
    if (const auto most = RequestAt(range_.max)) value = std::min(value, most);
    value = std::max(value, FindPositive(policy_.min_allowed(), name));
    if (const auto most = FindPositive(policy_.max_allowed(), name)) value = std::min(value, most);
    return policy_.leaves_limits() && size_.limit ? std::min(value, size_.limit) : value;
  }

  std::optional<Quantity> LimitFor(const Quantity& request) const {
    if (policy_.leaves_limits() || !size_.limit || request.IsZero()) return size_.limit;
    if (!size_.request || size_.request->IsZero()) return request;
    return Proportion(resource_, *size_.limit, request, *size_.request);
  }

 private:
  // The request whose limit would be `bound`.
  std::optional<Quantity> RequestAt(const std::optional<Quantity>& bound) const {
    if (!bound || !size_.limit) return std::nullopt;
    return size_.request ? Proportion(resource_, *size_.request, *bound, *size_.limit) : bound;
  }

  const Resource resource_;
  Size size_;
  const v1::ContainerPolicy& policy_;
  const planner::Range range_;
};

bool MeetsRequirements(const v1::Container& container, const v1::ContainerAdvice& advice,
                       const Recommendation& recommendation) {
  const QuantityMap& requests = InForce(container).requests();
  if (!requests.contains("cpu") || !requests.contains("memory")) return true;
  return absl::c_all_of(recommendation.vpa.change_requirements(), [&](const auto& requirement) {
    return absl::c_any_of(kResources, [&](Resource resource) {
      const Capper capper(container, resource, recommendation);
      const std::optional<Quantity> target = capper.Request(advice.target());
      return target && absl::c_linear_search(requirement.resources(), NameOf(resource)) &&
             (requirement.higher() ? target > capper.size().request
                                   : target < capper.size().request);
    });
  });
}

}  // namespace

v1::Pod Sized(v1::Pod pod, const Recommendation& recommendation) {
  for (v1::Container& container : *pod.mutable_containers()) {
    const v1::ContainerAdvice* advice = FindNamed(recommendation.advice, container.name());
    if (advice == nullptr) continue;
    for (const Resource resource : kResources) {
      const Capper capper(container, resource, recommendation);
      if (const std::optional<Quantity> request = capper.Request(advice->target()))
        SetSize(*container.mutable_resources(), resource, {request, capper.LimitFor(*request)});
    }
  }
  return pod;
}

std::optional<Priority> PriorityOf(const v1::Pod& pod, const Recommendation& recommendation,
                                   Seconds now) {
  const v1::SizingPolicy& vpa = recommendation.vpa;
  Priority priority;
  bool outside = false;
  bool quick_oom = false;
  bool required = false;
  std::array<double, kResources.size()> requested{};
  std::array<double, kResources.size()> targeted{};
  for (const v1::Container& container : pod.containers()) {
    const v1::ContainerAdvice* advice = FindNamed(recommendation.advice, container.name());
    if (advice == nullptr) continue;
    const v1::KilledRun& run = container.oom_kill();
    quick_oom =
        quick_oom || (container.has_oom_kill() &&
                      run.killed_unix_seconds() - run.started_unix_seconds() <
                          (vpa.has_quick_oom_seconds() ? vpa.quick_oom_seconds() : kQuickOom));
    required = required || vpa.change_requirements().empty() ||
               MeetsRequirements(container, *advice, recommendation);
    for (const Resource resource : kResources) {
      const Capper capper(container, resource, recommendation);
      const std::optional<Quantity> target = capper.Request(advice->target());
      if (!target) continue;
      const std::optional<Quantity>& request = capper.size().request;
      outside = outside || request < capper.Request(advice->lower_bound()) ||
                request > capper.Request(advice->upper_bound());
      priority.scales_up = priority.scales_up || request < target;
      requested.at(static_cast<size_t>(resource)) += request.value_or(Quantity()).ToDouble();
      targeted.at(static_cast<size_t>(resource)) += target->ToDouble();
    }
  }
  for (size_t i = 0; i < requested.size(); ++i)
    priority.difference +=
        std::abs(requested.at(i) - targeted.at(i)) / std::max(requested.at(i), 0.001);
  const bool old = pod.started_unix_seconds() != 0 && now - pod.started_unix_seconds() >= kOldPod;
  if (!required || priority.difference == 0) return std::nullopt;
  if (outside || quick_oom || (old && priority.difference >= kLeastDifference)) return priority;
  return std::nullopt;
}

bool HaveSamePriority(const Pod& a, const Pod& b, Seconds now) {
  const auto are_alike = [&](const Container& one, const Container& other) {
    // Without a back-off, it has never been killed.
    return one.back_off == 0 && other.back_off == 0 && one.request == other.request &&
           one.limit == other.limit && std::min(one.running_since, other.running_since) != 0 &&
           now - std::max(one.running_since, other.running_since) >= kOldPod;
  };
  return !a.resizing && !b.resizing && absl::c_equal(a.containers, b.containers, are_alike);
}

int64_t Tolerance(int64_t replicas, int64_t running) {
  const int64_t half = replicas / 2;
  return half == 0 && running == replicas ? 1 : running - (replicas - half);
}

}  // namespace snug::simulation::upstream
