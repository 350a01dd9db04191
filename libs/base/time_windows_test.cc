#include "libs/base/time_windows.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/base/time.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

// Both in UTC.
std::string SpanAt(const std::string& windows, const std::string& time) {
  const TimeWindows::Span span = Must(TimeWindows::Parse(windows)).At(ParseTimestamp(time).value());
  const auto show = [](absl::Time at) {
    return absl::FormatTime("%a %d %H:%M", at, absl::UTCTimeZone());
  };
  return absl::StrCat(show(span.opens), " to ", show(span.closes));
}

TEST(TimeWindowsTest, AWindowPastMidnightBelongsToTheDayOnWhichItOpens) {
  const std::string nights = "Mon-Fri 22:00-06:00 UTC";
  EXPECT_EQ(SpanAt(nights, "2026-03-02T03:00:00Z"), "Mon 02 22:00 to Tue 03 06:00");
  EXPECT_EQ(SpanAt(nights, "2026-03-07T00:00:00Z"), "Fri 06 22:00 to Sat 07 06:00");
  EXPECT_EQ(SpanAt(nights, "2026-03-07T05:59:59Z"), "Fri 06 22:00 to Sat 07 06:00");
  EXPECT_EQ(SpanAt(nights, "2026-03-07T06:00:00Z"), "Mon 09 22:00 to Tue 10 06:00");
}

TEST(TimeWindowsTest, WeekdaysAreThoseOfTheZone) {
  EXPECT_EQ(SpanAt("Mon 00:00-02:00 Asia/Tokyo", "2026-03-01T12:00:00Z"),
            "Sun 01 15:00 to Sun 01 17:00");
}

TEST(TimeWindowsTest, WindowsThatTouchAreOne) {
  EXPECT_EQ(SpanAt("Sat,Sun; Fri 20:00-24:00; Mon 00:00-05:00 UTC", "2026-03-06T21:00:00Z"),
            "Fri 06 20:00 to Mon 09 05:00");
  EXPECT_EQ(SpanAt("Sat-Mon UTC", "2026-03-04T00:00:00Z"), "Sat 07 00:00 to Tue 10 00:00");
}

TEST(TimeWindowsTest, TheNightInWhichClocksGoForwardIsAnHourShorter) {
  EXPECT_EQ(SpanAt("22:00-06:00 Europe/Berlin", "2026-03-28T12:00:00Z"),
            "Sat 28 21:00 to Sun 29 04:00");
  EXPECT_EQ(SpanAt("Sun 02:30-04:00 Europe/Berlin", "2026-03-28T12:00:00Z"),
            "Sun 29 01:00 to Sun 29 02:00");
  // No clock shows these times in that week.
  EXPECT_EQ(SpanAt("Sun 02:00-03:00 Europe/Berlin", "2026-03-22T03:00:00Z"),
            "Sun 05 00:00 to Sun 05 01:00");
}

TEST(TimeWindowsTest, TheNightInWhichClocksGoBackIsAnHourLongerAndNoWindowComesTwice) {
  EXPECT_EQ(SpanAt("22:00-06:00 Europe/Berlin", "2026-10-24T12:00:00Z"),
            "Sat 24 20:00 to Sun 25 05:00");
  EXPECT_EQ(SpanAt("02:00-02:30 Europe/Berlin", "2026-10-24T12:00:00Z"),
            "Sun 25 00:00 to Sun 25 00:30");
  EXPECT_EQ(SpanAt("02:00-02:30 Europe/Berlin", "2026-10-25T01:10:00Z"),
            "Mon 26 01:00 to Mon 26 01:30");
}

TEST(TimeWindowsTest, TakesWhatPeopleType) {
  for (const char* text :
       {"monday - friday 9:00 - 17:00 utc\r\n", " Mon\u2013Fri  09:00\u201317:00; UTC",
        "Mon, Tues, Wed-FRI 09:00-17:00\tEtc/UTC"})
    EXPECT_EQ(SpanAt(text, "2026-03-07T00:00:00Z"), "Mon 09 09:00 to Mon 09 17:00") << text;
  EXPECT_TRUE(Must(TimeWindows::Parse("Always")).IsAlways());
  EXPECT_FALSE(Must(TimeWindows::Parse("never")).IsOpen(absl::UnixEpoch()));
}

TEST(TimeWindowsTest, NamesWhatItCannotRead) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "write it like"},
      {"Mon-Fri 22:00-06:00", "must end with an IANA time zone"},
      {"Mon Europe/Berlim", "\"Europe/Berlim\" is none"},
      {"Mon /etc/passwd", "is none"},
      {"Mon Etc/../UTC", "is none"},
      {"Mon Europe", "is none"},
      {"Munday UTC", "did you mean Monday?"},
      {"Mon- UTC", "not a weekday"},
      {"Mon 25:00-26:00 UTC", "\"25:00\" is not a time"},
      {"Mon 22:00 UTC", "has no end"},
      {"Mon 22:00-22:00 UTC", "15 minutes or more"},
      {"Mon 01:00-02:00, Tue 01:00-02:00 UTC", "a ; between"},
      {"; UTC", "no days or hours"},
      {std::string(501, 'a'), "over 500 characters"}};
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(ErrorOf(TimeWindows::Parse(text)), HasSubstr(cause));
}

TEST(TimeWindowsTest, FindsTheFirstTimeThatTwoAreOpenTogether) {
  const auto first = [](const char* other, const char* from) {
    return Must(TimeWindows::Parse("Mon-Fri 22:00-06:00 UTC"))
        .FirstOpenWith(Must(TimeWindows::Parse(other)), ParseTimestamp(from).value());
  };
  EXPECT_EQ(FormatSeconds(first("Sat,Sun UTC", "2026-03-02T12:00:00Z")), "2026-03-07T00:00:00Z");
  EXPECT_EQ(FormatSeconds(first("always", "2026-03-02T23:00:00Z")), "2026-03-02T23:00:00Z");
  EXPECT_EQ(first("Sun UTC", "2026-03-02T12:00:00Z"), absl::InfiniteFuture());
}

}  // namespace
}  // namespace snug::test
