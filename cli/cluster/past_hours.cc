#include "cli/cluster/past_hours.h"

#include "libs/forecast/hourly_usage.h"

namespace snug::cli {

std::vector<PastHour> PastHoursOf(const v1::SavedContainer& container, Resource resource) {
  const absl::Duration length = absl::Milliseconds(container.hours().hour_millis());
  if (length <= absl::ZeroDuration()) return {};
  forecast::HourlyUsage usage(length);
  if (!usage.Restore(container.hours()).ok()) return {};
  std::vector<PastHour> hours;
  for (const forecast::Hour& hour : usage.Until(usage.OpenHour().number)) {
    const auto levels = hour.LevelsOf(resource);
    if (levels.empty()) continue;
    hours.push_back({absl::UnixEpoch() + length * hour.number,
                     FromAmount(resource, forecast::AmountOf(levels.back())).ToDouble()});
  }
  return hours;
}

}  // namespace snug::cli
