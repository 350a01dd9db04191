#pragma once

#include <span>

#include "libs/forecast/hourly_usage.h"

namespace snug::forecast {

// The CPU that is used in the third busiest hour of a usual day, in the eight days up to the last
// of `hours`. Use that does not come back at the same time on half of the days plays no part.
// Unknown if CPU was not sampled. A weekend does not outvote the first working day, unless the
// `hour` is shortened.
Level BusyHoursCpu(std::span<const Hour> hours, absl::Duration hour);

// How much of that span is from Monday to Friday, in UTC.
absl::Duration WorkingTime(absl::Time from, absl::Time to);

}  // namespace snug::forecast
