#include "simulation/meter.h"

#include <algorithm>

namespace snug::simulation {
namespace {

constexpr double kGibibyte = 1 << 30;

void AddShare(const Point::Amounts& rates, double share, Point::Amounts& mean) {
  mean.demand += rates.demand * share;
  mean.request += rates.request * share;
  mean.limit += rates.limit * share;
  mean.peak_demand = std::max(mean.peak_demand, rates.demand);
}

}  // namespace

absl::Duration IntervalOf(const Scenario& scenario) {
  constexpr int64_t kMostPoints = 200;
  const absl::Duration least = scenario.step * ((scenario.steps + kMostPoints - 1) / kMostPoints);
  return least <= absl::Minutes(30) ? least : absl::Ceil(least, absl::Hours(1));
}

Meter::Meter(const Scenario& scenario)
    : start_(absl::ToUnixSeconds(scenario.start)),
      counted_from_(absl::ToUnixSeconds(scenario.start + scenario.warm_up)),
      end_(absl::ToUnixSeconds(scenario.End())),
      interval_(absl::ToInt64Seconds(IntervalOf(scenario))),
      since_(start_) {
  outcome_.timeline.resize(static_cast<size_t>((end_ - start_ + interval_ - 1) / interval_));
}

Point& Meter::PointAt(Seconds time) {
  return outcome_.timeline[static_cast<size_t>((time - start_) / interval_)];
}

void Meter::Set(const Rates& rates, Seconds now) {
  if (now > since_) {
    const Seconds point_start = since_ - ((since_ - start_) % interval_);
    const double share = static_cast<double>(now - since_) /
                         static_cast<double>(std::min(interval_, end_ - point_start));
    Point& point = PointAt(since_);
    AddShare(rates_.cpu, share, point.cpu);
    AddShare(rates_.memory, share, point.memory);
    point.pods += rates_.pods * share;
    point.throttled_cores += rates_.throttled_cores * share;
  }
  if (now > counted_from_) {
    const double hours = static_cast<double>(now - std::max(since_, counted_from_)) / 3600;
    Totals& totals = outcome_.totals;
    totals.cpu_core_hours += rates_.cpu.request * hours;
    totals.memory_gib_hours += rates_.memory.request / kGibibyte * hours;
    totals.pod_hours += rates_.pods * hours;
    totals.started_pod_hours += rates_.started_pods * hours;
    totals.pending_pod_hours += rates_.pending_pods * hours;
    totals.demand_core_hours += rates_.cpu.demand * hours;
    totals.throttled_core_hours += rates_.throttled_cores * hours;
    totals.unserved_core_hours += rates_.unserved_cores * hours;
    totals.hours_at_cpu_limit += rates_.at_cpu_limit ? hours : 0;
    totals.hours_at_memory_limit += rates_.at_memory_limit ? hours : 0;
  }
  rates_ = rates;
  since_ = now;
}

void Meter::Count(int64_t Totals::* total, Seconds now) {
  Point& point = PointAt(now);
  point.oom_kills += total == &Totals::oom_kills ? 1 : 0;
  point.evictions += total == &Totals::evictions ? 1 : 0;
  point.resizes += total == &Totals::resizes ? 1 : 0;
  if (now >= counted_from_) ++(outcome_.totals.*total);
}

void Meter::Add(double Totals::* total, double amount, Seconds now) {
  if (now >= counted_from_) outcome_.totals.*total += amount;
}

void Meter::CountEvent(const std::string& reason, const std::string& message, bool warning,
                       Seconds now) {
  if (now < counted_from_) return;
  ++(warning ? outcome_.warnings : outcome_.events)[reason];
  if (warning) outcome_.warning_messages[reason] = message;
}

WorkloadOutcome Meter::Finish() {
  Set({}, end_);
  return std::move(outcome_);
}

}  // namespace snug::simulation
