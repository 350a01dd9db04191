#pragma once

#include <compare>
#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/time/time.h>

namespace snug {

// A point in monotonic time, for timeouts. absl::Time is wall time, for stored timestamps.
class Instant {
 public:
  // The distant past.
  constexpr Instant() = default;
  constexpr explicit Instant(absl::Duration since_boot) : since_boot_(since_boot) {}

  // Keeps counting while the machine is suspended, so that a lease cannot outlive a pause.
  static Instant Now();
  static constexpr Instant Never() { return Instant(absl::InfiniteDuration()); }

  friend Instant operator+(Instant at, absl::Duration span) {
    return Instant(at.since_boot_ + span);
  }
  friend Instant operator-(Instant at, absl::Duration span) { return at + -span; }
  friend absl::Duration operator-(Instant a, Instant b) { return a.since_boot_ - b.since_boot_; }
  friend bool operator==(Instant a, Instant b) = default;
  friend std::strong_ordering operator<=>(Instant a, Instant b) {
    if (a == b) return std::strong_ordering::equal;
    return a.since_boot_ < b.since_boot_ ? std::strong_ordering::less
                                         : std::strong_ordering::greater;
  }

 private:
  absl::Duration since_boot_ = -absl::InfiniteDuration();
};

// RFC 3339 in UTC, as Kubernetes writes its Time and MicroTime.
std::string FormatSeconds(absl::Time time);
std::string FormatMicros(absl::Time time);
std::optional<absl::Time> ParseTimestamp(absl::string_view text);

// Go's syntax, such as 30s, 1h30m or 1.5h. Not negative, and within Go's range of 292 years.
absl::StatusOr<absl::Duration> ParseGoDuration(absl::string_view text);

}  // namespace snug
