#pragma once

#include <bitset>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/time/time.h>

namespace snug {

// Hours that come back each week, by the clock of a time zone. By default they never end.
class TimeWindows {
 public:
  struct Span {
    absl::Time opens;
    absl::Time closes;
  };

  // Such as "Mon-Fri 22:00-06:00; Sat,Sun Europe/Berlin", or "always" or "never".
  static absl::StatusOr<TimeWindows> Parse(absl::string_view text);
  static TimeWindows Never();

  bool IsAlways() const { return is_always_; }
  // The window that is open at that time, or else the next. Windows that touch are one.
  Span At(absl::Time time) const;
  bool IsOpen(absl::Time time) const { return At(time).opens <= time; }
  // The first time from then on that both are open, for as long as a window must last. It is
  // infinite if two weeks have none.
  absl::Time FirstOpenWith(const TimeWindows& other, absl::Time from) const;

 private:
  struct Range {
    // Those on which it opens, from Monday.
    std::bitset<7> days;
    // Minutes from the start of such a day. The end may be on the next.
    int from = 0;
    int to = 0;
  };

  static absl::StatusOr<Range> ParseRange(absl::string_view text);

  bool is_always_ = true;
  // In order of `from`.
  std::vector<Range> ranges_;
  absl::TimeZone zone_;
};

}  // namespace snug
