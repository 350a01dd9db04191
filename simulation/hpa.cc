#include "simulation/hpa.h"

#include <algorithm>
#include <cmath>

namespace snug::simulation {
namespace {

// As long as `spec.behavior` can look back.
constexpr absl::Duration kLongestWindow = absl::Hours(1);

struct Sum {
  double use = 0;
  double request = 0;
  int64_t pods = 0;

  void Add(const PodMetric& pod, double amount) {
    use += amount;
    request += static_cast<double>(pod.request.value_or(0));
    ++pods;
  }
  double RatioTo(const Hpa::Metric& metric) const {
    if (metric.utilization > 0)
      return std::floor(100 * use / request) / static_cast<double>(metric.utilization);
    return std::floor(use / static_cast<double>(pods)) / static_cast<double>(metric.average_value);
  }
};

// What a pod without a sample is taken to use when the others call for fewer pods.
double Fallback(const Hpa::Metric& metric, const PodMetric& pod) {
  if (metric.utilization <= 0) return static_cast<double>(metric.average_value);
  return std::floor(static_cast<double>(pod.request.value_or(0)) *
                    static_cast<double>(std::max<int64_t>(metric.utilization, 100)) / 100);
}

int64_t Ceiling(double replicas) {
  return static_cast<int64_t>(std::ceil(std::min(replicas, 1e9)));
}

}  // namespace

std::optional<int64_t> DesiredReplicas(const Hpa& hpa, const Hpa::Metric& metric, int64_t replicas,
                                       std::span<const PodMetric> pods) {
  Sum sum;
  for (const PodMetric& pod : pods) {
    if (metric.utilization > 0 && !pod.request) return std::nullopt;
    if (!pod.unready && pod.use) sum.Add(pod, static_cast<double>(*pod.use));
  }
  if (sum.pods == 0 || (metric.utilization > 0 ? sum.request == 0 : metric.average_value <= 0))
    return std::nullopt;
  const double measured = sum.RatioTo(metric);
  const int64_t ready = sum.pods;
  for (const PodMetric& pod : pods) {
    if (measured > 1 && (pod.unready || !pod.use)) sum.Add(pod, 0);
    if (measured < 1 && !pod.unready && !pod.use) sum.Add(pod, Fallback(metric, pod));
  }
  const double ratio = sum.RatioTo(metric);
  if (ratio >= 1 - hpa.down.tolerance && ratio <= 1 + hpa.up.tolerance) return replicas;
  const int64_t desired = Ceiling(ratio * static_cast<double>(sum.pods));
  if (sum.pods == ready) return desired;
  const bool reversed = (measured < 1) != (ratio < 1) || (ratio < 1) != (desired < replicas);
  return reversed ? replicas : desired;
}

int64_t HpaHistory::Next(const Hpa& hpa, int64_t replicas, std::optional<int64_t> desired,
                         absl::Time now) {
  if (wishes_.empty()) wishes_.push_back({now, replicas});
  int64_t next = std::clamp(replicas, hpa.min_replicas, hpa.max_replicas);
  if (next == replicas && desired) {
    next = Stabilized(hpa, replicas, *desired, now);
    if (next > replicas) {
      next = std::min(next, hpa.has_behavior ? Limit(hpa.up, /*up=*/true, replicas, now)
                                             : std::max<int64_t>(2 * replicas, 4));
    } else if (next < replicas) {
      next = std::max(next, Limit(hpa.down, /*up=*/false, replicas, now));
    }
    next = std::clamp(next, hpa.min_replicas, hpa.max_replicas);
  }
  if (next == replicas) return next;
  while (!changes_.empty() && now - changes_.front().at > kLongestWindow) changes_.pop_front();
  changes_.push_back({now, next - replicas});
  return next;
}

int64_t HpaHistory::Stabilized(const Hpa& hpa, int64_t replicas, int64_t desired, absl::Time now) {
  if (wishes_.back().replicas == desired) wishes_.pop_back();
  wishes_.push_back({now, desired});
  if (wishes_.size() == 1) return desired;
  const absl::Time up_since = now - hpa.up.stabilization;
  const absl::Time down_since = now - hpa.down.stabilization;
  while (wishes_.size() > 1 && wishes_.front().at <= std::min(up_since, down_since))
    wishes_.pop_front();
  int64_t least = desired;
  int64_t most = desired;
  for (const Entry& wish : wishes_) {
    if (wish.at > up_since) least = std::min(least, wish.replicas);
    if (wish.at > down_since) most = std::max(most, wish.replicas);
  }
  return hpa.has_behavior ? std::clamp(replicas, least, most) : most;
}

int64_t HpaHistory::Limit(const Hpa::Rules& rules, bool up, int64_t replicas,
                          absl::Time now) const {
  if (rules.select == Hpa::Rules::Select::kDisabled) return replicas;
  const int64_t sign = up ? 1 : -1;
  std::optional<int64_t> allowed;
  for (const Hpa::Rules::Policy& policy : rules.policies) {
    int64_t first = replicas;
    for (const Entry& change : changes_)
      first -= change.at > now - policy.period ? change.replicas : 0;
    const double scaled =
        static_cast<double>(first) * (1 + (static_cast<double>(sign * policy.value) / 100));
    const int64_t by_percent = up ? Ceiling(scaled) : static_cast<int64_t>(scaled);
    const int64_t step =
        sign * ((policy.percent ? by_percent : first + (sign * policy.value)) - replicas);
    if (!allowed || (rules.select == Hpa::Rules::Select::kMax) == (step > *allowed)) allowed = step;
  }
  return replicas + (sign * std::max<int64_t>(allowed.value_or(0), 0));
}

}  // namespace snug::simulation
