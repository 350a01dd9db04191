#include "libs/base/time_windows.h"

#include <algorithm>
#include <filesystem>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "libs/base/spelling.h"
#include "libs/base/status.h"

namespace snug {
namespace {

constexpr int kMinutesPerDay = 24 * 60;
constexpr size_t kDaysPerWeek = 7;
// A canary must fit, with the start of a new pod.
constexpr int kShortestMinutes = 15;
// Daylight saving may skip the only window of a week.
constexpr int kDaysAhead = 15;
constexpr const char* kExample = "write it like \"Mon-Fri 22:00-06:00 Europe/Berlin\"";

using TwoParts = std::pair<absl::string_view, absl::string_view>;

absl::StatusOr<size_t> ParseDay(absl::string_view text) {
  static const std::vector<std::string> kDays{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                              "Friday", "Saturday", "Sunday"};
  for (size_t day = 0; day < kDays.size(); ++day) {
    if (text.size() >= 3 && absl::StartsWithIgnoreCase(kDays[day], text)) return day;
  }
  return Invalid("\"", text, "\" is not a weekday", DidYouMean(text, kDays));
}

absl::StatusOr<std::bitset<kDaysPerWeek>> ParseDays(absl::string_view text) {
  const TwoParts ends = absl::StrSplit(text, absl::MaxSplits('-', 1));
  SNUG_ASSIGN_OR_RETURN(size_t day, ParseDay(ends.first));
  SNUG_ASSIGN_OR_RETURN(const size_t last,
                        ParseDay(absl::StrContains(text, '-') ? ends.second : ends.first));
  std::bitset<kDaysPerWeek> days;
  for (days.set(day); day != last; days.set(day)) day = (day + 1) % kDaysPerWeek;
  return days;
}

absl::StatusOr<int> ParseMinute(absl::string_view text) {
  const TwoParts parts = absl::StrSplit(text, absl::MaxSplits(':', 1));
  int hour = 0;
  int minute = 0;
  if (parts.first.size() > 2 || parts.second.size() != 2 || !absl::SimpleAtoi(parts.first, &hour) ||
      !absl::SimpleAtoi(parts.second, &minute) || hour < 0 || minute < 0 || minute >= 60 ||
      (hour * 60) + minute > kMinutesPerDay)
    return Invalid("\"", text, "\" is not a time from 00:00 to 24:00");
  return (hour * 60) + minute;
}

// Abseil would open any path, and keeps each name that it is ever asked for.
absl::StatusOr<absl::TimeZone> LoadZone(const std::string& name) {
  const auto is_plain = [](unsigned char each) {
    return absl::ascii_isalnum(each) || absl::StrContains("_+-/", static_cast<char>(each));
  };
  std::error_code unknown;
  absl::TimeZone zone;
  if (absl::EqualsIgnoreCase(name, "UTC")) return zone;
  if (absl::ascii_isupper(static_cast<unsigned char>(name.front())) &&
      std::ranges::all_of(name, is_plain) && !absl::StrContains(name, "//") &&
      std::filesystem::is_regular_file("/usr/share/zoneinfo/" + name, unknown) &&
      absl::LoadTimeZone(name, &zone))
    return zone;
  return Invalid("it must end with an IANA time zone such as Europe/Berlin or UTC, and \"", name,
                 "\" is none");
}

}  // namespace

absl::StatusOr<TimeWindows::Range> TimeWindows::ParseRange(absl::string_view text) {
  Range range{.to = kMinutesPerDay};
  bool has_hours = false;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" ,"), absl::SkipEmpty())) {
    if (has_hours) return Invalid("put the days before the hours, and a ; between two windows");
    if (!absl::ascii_isdigit(static_cast<unsigned char>(word.front()))) {
      SNUG_ASSIGN_OR_RETURN(const auto days, ParseDays(word));
      range.days |= days;
      continue;
    }
    const TwoParts ends = absl::StrSplit(word, absl::MaxSplits('-', 1));
    SNUG_ASSIGN_OR_RETURN(range.from, ParseMinute(ends.first));
    if (ends.second.empty()) return Invalid("\"", word, "\" has no end; ", kExample);
    SNUG_ASSIGN_OR_RETURN(range.to, ParseMinute(ends.second));
    has_hours = true;
  }
  if (range.days.none() && !has_hours) return Invalid("it has no days or hours; ", kExample);
  if (range.days.none()) range.days.set();
  if (range.to < range.from) range.to += kMinutesPerDay;
  if (range.to - range.from < kShortestMinutes)
    return Invalid("a window must last ", kShortestMinutes, " minutes or more");
  return range;
}

absl::StatusOr<TimeWindows> TimeWindows::Parse(absl::string_view text) {
  constexpr size_t kLongest = 500;
  if (text.size() > kLongest) return Invalid("it is over ", kLongest, " characters long");
  std::string plain = absl::StrReplaceAll(
      text, {{"\u2013", "-"}, {"\u00a0", " "}, {"\t", " "}, {"\r", " "}, {"\n", " "}});
  absl::RemoveExtraAsciiWhitespace(&plain);
  absl::StrReplaceAll({{" - ", "-"}}, &plain);
  if (absl::EqualsIgnoreCase(plain, "always")) return TimeWindows();
  if (absl::EqualsIgnoreCase(plain, "never")) return Never();
  const size_t space = plain.rfind(' ');
  if (space == std::string::npos) return Invalid(kExample, ", or as always or never");

  TimeWindows windows = Never();
  SNUG_ASSIGN_OR_RETURN(windows.zone_, LoadZone(plain.substr(space + 1)));
  plain.resize(space);
  for (const absl::string_view each : absl::StrSplit(plain, ';', absl::SkipWhitespace())) {
    SNUG_ASSIGN_OR_RETURN(const Range range, ParseRange(each));
    windows.ranges_.push_back(range);
  }
  if (windows.ranges_.empty()) return Invalid("it has no days or hours; ", kExample);
  std::ranges::sort(windows.ranges_, {}, &Range::from);
  return windows;
}

TimeWindows TimeWindows::Never() {
  TimeWindows never;
  never.is_always_ = false;
  return never;
}

TimeWindows::Span TimeWindows::At(absl::Time time) const {
  if (is_always_) return {absl::InfinitePast(), absl::InfiniteFuture()};
  Span found{absl::InfiniteFuture(), absl::InfiniteFuture()};
  const absl::CivilDay today = absl::ToCivilDay(time, zone_);
  for (absl::CivilDay day = today - 1; day <= today + kDaysAhead; ++day) {
    for (const Range& range : ranges_) {
      if (!range.days.test(static_cast<size_t>(absl::GetWeekday(day)))) continue;
      const Span span{absl::FromCivil(absl::CivilMinute(day) + range.from, zone_),
                      absl::FromCivil(absl::CivilMinute(day) + range.to, zone_)};
      if (span.closes <= std::max(time, span.opens)) continue;
      if (span.opens > found.closes) return found;
      found = found.opens == absl::InfiniteFuture()
                  ? span
                  : Span{found.opens, std::max(found.closes, span.closes)};
    }
  }
  return found;
}

absl::Time TimeWindows::FirstOpenWith(const TimeWindows& other, absl::Time from) const {
  for (absl::Time time = from; time < from + absl::Hours(24 * kDaysAhead);) {
    const Span ours = At(time);
    const Span theirs = other.At(time);
    const absl::Time opens = std::max(ours.opens, theirs.opens);
    if (opens == absl::InfiniteFuture()) break;
    time = std::min(ours.closes, theirs.closes);
    if (time - opens >= absl::Minutes(kShortestMinutes)) return std::max(opens, from);
    time = std::max(time, opens);
  }
  return absl::InfiniteFuture();
}

}  // namespace snug
