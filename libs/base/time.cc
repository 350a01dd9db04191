#include "libs/base/time.h"

#include <ctime>
#include <limits>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "libs/base/status.h"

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

absl::StatusOr<absl::Duration> ParseGoDuration(absl::string_view text) {
  constexpr size_t kLongest = 64;
  // Go also takes the micro sign and the Greek letter; Abseil also takes "inf".
  absl::Duration duration;
  if (text.size() <= kLongest &&
      absl::ParseDuration(absl::StrReplaceAll(text, {{"\u00b5", "u"}, {"\u03bc", "u"}}),
                          &duration) &&
      duration >= absl::ZeroDuration() &&
      duration <= absl::Nanoseconds(std::numeric_limits<int64_t>::max())) {
    return duration;
  }
  return Invalid("\"", absl::CEscape(text.substr(0, kLongest)),
                 "\" is not a duration such as 30s or 1h30m");
}

}  // namespace snug
