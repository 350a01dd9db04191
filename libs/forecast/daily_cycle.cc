#include "libs/forecast/daily_cycle.h"

#include <algorithm>

#include <absl/container/inlined_vector.h>

namespace snug::forecast {
namespace {

// Four of these are working days, even after a weekend of four.
constexpr int64_t kDays = 8;
constexpr size_t kBusyHours = 3;

template <size_t N>
using Levels = absl::InlinedVector<Level, N>;

template <size_t N>
Level AtRank(Levels<N>& levels, size_t rank) {
  const auto found = levels.begin() + rank;
  std::ranges::nth_element(levels, found);
  return *found;
}

}  // namespace

absl::Duration WorkingTime(absl::Time from, absl::Time to) {
  const absl::Duration day = absl::Hours(kHoursPerDay);
  const auto until = [&](absl::Time at) {
    const absl::Time a_monday = absl::UnixEpoch() - 3 * day;
    absl::Duration of_this_week;
    const int64_t weeks = absl::IDivDuration(at - a_monday, 7 * day, &of_this_week);
    return (weeks * 5 * day) + std::min(of_this_week, 5 * day);
  };
  return until(to) - until(from);
}

Level BusyHoursCpu(std::span<const Hour> hours, absl::Duration hour) {
  // In a longer history, working days are at least half.
  const bool may_be_outvoted = hour == absl::Hours(1) && std::ssize(hours) < 4 * kHoursPerDay;
  std::array<Levels<kDays>, kHoursPerDay> by_time_of_day;
  std::array<Levels<kDays>, kHoursPerDay> of_working_days;
  for (const Hour& each : hours) {
    const int64_t age = hours.back().number - each.number;
    if (age >= kDays * kHoursPerDay || each.MedianCpu() == kUnknown) continue;
    const auto time_of_day = static_cast<size_t>(age % kHoursPerDay);
    by_time_of_day.at(time_of_day).push_back(each.MedianCpu());
    if (!may_be_outvoted) continue;
    const absl::Time end = absl::UnixEpoch() + (each.number * hour);
    if (WorkingTime(end - hour, end) == hour)
      of_working_days.at(time_of_day).push_back(each.MedianCpu());
  }
  Levels<kHoursPerDay> usual_day;
  for (size_t time_of_day = 0; time_of_day < by_time_of_day.size(); ++time_of_day) {
    Levels<kDays>& days = by_time_of_day.at(time_of_day);
    if (days.empty()) continue;
    usual_day.push_back(AtRank(days, days.size() / 2));
    if (const Levels<kDays>& working = of_working_days.at(time_of_day); working.size() == 1)
      usual_day.back() = std::max(usual_day.back(), working.front());
  }
  if (usual_day.empty()) return kUnknown;
  return AtRank(usual_day, usual_day.size() - std::min(kBusyHours, usual_day.size()));
}

}  // namespace snug::forecast
