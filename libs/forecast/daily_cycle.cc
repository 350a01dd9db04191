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

Level BusyHoursCpu(std::span<const Hour> hours) {
  std::array<Levels<kDays>, kHoursPerDay> by_time_of_day;
  for (const Hour& hour : hours) {
    const int64_t age = hours.back().number - hour.number;
    if (age < kDays * kHoursPerDay && hour.MedianCpu() != kUnknown)
      by_time_of_day.at(static_cast<size_t>(age % kHoursPerDay)).push_back(hour.MedianCpu());
  }
  Levels<kHoursPerDay> usual_day;
  for (Levels<kDays>& days : by_time_of_day) {
    if (!days.empty()) usual_day.push_back(AtRank(days, days.size() / 2));
  }
  if (usual_day.empty()) return kUnknown;
  return AtRank(usual_day, usual_day.size() - std::min(kBusyHours, usual_day.size()));
}

}  // namespace snug::forecast
