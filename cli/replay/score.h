#pragma once

#include <cstdint>

#include "libs/forecast/sample.h"

namespace snug::cli {

// Not scored, at the start of each series.
inline constexpr absl::Duration kWarmUp = absl::Hours(48);

// How requests fared against usage; docs/model.md defines the figures. Lower is better.
struct Score {
  int64_t series = 0;
  int64_t series_days = 0;
  double cpu_reserved = 0;
  double memory_reserved = 0;
  double cpu_exceeded = 0;
  double cpu_shortfall = 0;
  double pooled_cpu_shortfall = 0;
  double overruns_per_day = 0;
  double changes_per_day = 0;
  int64_t most_changes_in_a_day = 0;
};

// A request holds from just after its time until the next. It counts as VPA's minimums at least, so
// that lower ones do not pass for a better forecast. A series that uses no CPU or no memory
// after its warm-up has no ratios, and is left out.
Score ScoreOf(const forecast::Recording& usage, const forecast::Recording& requests);

}  // namespace snug::cli
