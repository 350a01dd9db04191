#include "libs/base/time.h"

#include <ctime>

namespace snug {

Instant Instant::Now() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return Instant(absl::DurationFromTimespec(now));
}

std::string FormatSeconds(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

std::string FormatMicros(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

std::optional<absl::Time> ParseTimestamp(absl::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) return std::nullopt;
  // Abseil also reads the words "infinite-future" and "infinite-past".
  if (time == absl::InfiniteFuture() || time == absl::InfinitePast()) return std::nullopt;
  return time;
}

}  // namespace snug
