#include "cli/replay/trace.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <ranges>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include "cli/replay/csv.h"
#include "libs/base/status.h"
#include "libs/base/time.h"
#include "libs/os/input_file.h"

namespace snug::cli {
namespace {

enum Column : uint8_t { kSeries, kTimestamp, kCpu, kMemory };
constexpr std::array<absl::string_view, 4> kColumns{"series", "timestamp", "cpu_cores",
                                                    "memory_bytes"};
// A title or a comment may stand above the header.
constexpr int64_t kLatestHeaderLine = 50;
// Catches one wrong year, which would ask for advice on every hour in between.
constexpr absl::Duration kLongestGap = absl::Hours(366 * 24);
// With these, and kLargestTrace, a replay fits in 1 GiB. docs/cli.md lists them.
constexpr int64_t kMostLines = 10'000'000;
constexpr size_t kMostSeries = 50'000;
constexpr size_t kLongestField = 512;
// A replay gives advice for every hour, whether or not it has a sample.
constexpr int64_t kMostYearsOfOneSeries = 10;
constexpr int64_t kMostHoursOfAllSeries = 1'000'000;

template <typename... Parts>
absl::Status BeyondLimit(const Parts&... parts) {
  return Invalid(parts..., ", the limit for a trace");
}

// Much faster than parsing, so that a refusal comes at once.
absl::Status CheckLines(absl::string_view text) {
  for (int64_t line = 1; !text.empty(); ++line) {
    if (line > kMostLines) return BeyondLimit("more than ", kMostLines, " lines");
    if (ConsumeLine(text).size() > kLongestRow)
      return BeyondLimit("line ", line, ": longer than ", kLongestRow / 1024, " KiB");
  }
  return absl::OkStatus();
}

struct Layout {
  char separator = ',';
  int64_t line = 0;
  Row names;

  size_t IndexOf(absl::string_view column) const {
    return static_cast<size_t>(std::ranges::find(names, column) - names.begin());
  }
  int64_t Known() const {
    return std::ranges::count_if(
        kColumns, [this](absl::string_view column) { return IndexOf(column) < names.size(); });
  }
};

Layout AsHeader(absl::string_view text, char separator, int64_t line) {
  Layout layout{.separator = separator, .line = line};
  ReadCsv(text, separator, line, [&](const Row& row, int64_t) {
    for (const std::string& name : row) {
      layout.names.push_back(
          absl::StrReplaceAll(absl::AsciiStrToLower(name), {{" ", "_"}, {"-", "_"}}));
    }
    return absl::OkStatus();
  }).IgnoreError();
  return layout;
}

// Leaves `text` after the header.
absl::StatusOr<Layout> ConsumeHeader(absl::string_view& text) {
  Layout best;
  for (int64_t line = 1; line <= kLatestHeaderLine && std::cmp_less(best.Known(), kColumns.size());
       ++line) {
    const absl::string_view candidate = ConsumeLine(text);
    for (const char separator : {',', ';', '\t', '|'}) {
      if (Layout layout = AsHeader(candidate, separator, line); layout.Known() > best.Known())
        best = std::move(layout);
    }
  }
  if (best.Known() == 0)
    return Invalid("line 1: expected the header ", absl::StrJoin(kColumns, ","));
  for (const absl::string_view column : kColumns) {
    if (const auto count = std::ranges::count(best.names, column); count != 1) {
      return Invalid("line ", best.line, ": the header has ", count == 0 ? "no" : "more than one",
                     " column ", column);
    }
  }
  return best;
}

absl::StatusOr<absl::Time> ParseTime(const std::string& text) {
  // The year 5138. A larger number counts milliseconds or less.
  constexpr double kLatestSeconds = 1e11;
  if (double seconds = 0; absl::SimpleAtod(text, &seconds)) {
    if (seconds >= 0 && seconds < kLatestSeconds) return absl::UnixEpoch() + absl::Seconds(seconds);
    return Invalid("timestamp \"", text, "\" is out of range: it must be in Unix seconds");
  }
  const std::optional<absl::Time> time = ParseTimestamp(absl::StrReplaceAll(text, {{" ", "T"}}));
  if (time && *time >= absl::UnixEpoch() && *time < absl::InfiniteFuture()) return *time;
  return Invalid(
      "timestamp \"", text,
      "\" is neither Unix seconds nor RFC 3339 with a zone, such as 2026-03-02T14:00:00Z");
}

// Whether it reads as 1,234 or 1.234.
bool MayGroupThousands(absl::string_view text) {
  const size_t mark = text.find_first_of(",.");
  return mark >= 1 && mark <= 3 && text.size() == mark + 4 && text.front() != '0' &&
         text.find_first_not_of("0123456789", mark + 1) == absl::string_view::npos;
}

absl::StatusOr<double> ParseAmount(const std::string& text, Column column, char separator) {
  // A million cores, and 100 TB.
  const double largest = column == kCpu ? 1e6 : 1e14;
  const absl::string_view name = kColumns.at(column);
  if (text.empty()) return Invalid(name, " is empty");
  if (column == kMemory && MayGroupThousands(text))
    return Invalid(name, " \"", text, "\" is ambiguous: write it without separators");
  // Where commas do not separate fields, they may be decimal ones.
  std::string number = text;
  if (separator != ',') std::ranges::replace(number, ',', '.');
  double amount = 0;
  if (!absl::SimpleAtod(number, &amount) || std::isnan(amount))
    return Invalid(name, " \"", text, "\" is not a plain number");
  if (amount < 0 || amount > largest) return Invalid(name, " \"", text, "\" is out of range");
  return amount;
}

// Half the size of a Sample and its line.
struct Measurement {
  absl::Time at;
  int32_t line = 0;
  double cores = 0;
  double bytes = 0;
};
// A vector would need three times its size while it grows.
using Measurements = std::deque<Measurement>;

// Sorts by time, and drops a row that repeats another.
absl::StatusOr<std::vector<forecast::Sample>> InOrder(const std::string& name, Measurements rows) {
  std::ranges::sort(rows, {}, [](const Measurement& row) { return std::pair(row.at, row.line); });
  std::vector<forecast::Sample> samples;
  samples.reserve(rows.size());
  for (Measurement before = rows.front(); const Measurement& row : rows) {
    if (row.at - before.at > kLongestGap)
      return Invalid("line ", row.line, ": ", name, " has no sample for over a year, since line ",
                     before.line);
    if (row.at - rows.front().at > kLongestGap * kMostYearsOfOneSeries)
      return BeyondLimit("line ", row.line, ": ", name, " spans more than ", kMostYearsOfOneSeries,
                         " years");
    if (samples.empty() || row.at != before.at) {
      samples.push_back({.at = row.at, .cores = row.cores, .bytes = row.bytes});
    } else if (row.cores != before.cores || row.bytes != before.bytes) {
      return Invalid("line ", row.line, ": ", name, " has other values for this time on line ",
                     before.line);
    }
    before = row;
  }
  return samples;
}

class Rows {
 public:
  explicit Rows(const Layout& layout) : layout_(layout) {
    for (size_t column = 0; column < kColumns.size(); ++column)
      indexes_.at(column) = layout.IndexOf(kColumns.at(column));
  }

  absl::Status Add(const Row& row, int64_t line) {
    const size_t width = layout_.names.size();
    if (row.size() <= std::ranges::max(indexes_) ||
        !std::ranges::all_of(row | std::views::drop(width), &std::string::empty))
      return Invalid("it has ", row.size(), " fields, and the header has ", width);
    const auto field = [&](Column column) -> const std::string& {
      return row[indexes_.at(column)];
    };
    // Files that were joined repeat their header.
    if (absl::EqualsIgnoreCase(field(kTimestamp), kColumns[kTimestamp])) return absl::OkStatus();
    if (field(kSeries).empty()) return Invalid("series is empty");
    for (const Column column : {kSeries, kTimestamp, kCpu, kMemory}) {
      if (field(column).size() > kLongestField)
        return BeyondLimit(kColumns.at(column), " is longer than ", kLongestField, " bytes");
    }
    Measurement sample{.line = static_cast<int32_t>(line)};
    SNUG_ASSIGN_OR_RETURN(sample.at, ParseTime(field(kTimestamp)));
    SNUG_ASSIGN_OR_RETURN(sample.cores, ParseAmount(field(kCpu), kCpu, layout_.separator));
    SNUG_ASSIGN_OR_RETURN(sample.bytes, ParseAmount(field(kMemory), kMemory, layout_.separator));
    by_series_[field(kSeries)].push_back(sample);
    if (by_series_.size() > kMostSeries) return BeyondLimit("more than ", kMostSeries, " series");
    return absl::OkStatus();
  }

  absl::StatusOr<forecast::Recording> Finish() {
    if (by_series_.empty()) return Invalid("line ", layout_.line, ": no rows follow the header");
    forecast::Recording recording;
    absl::Duration covered;
    for (auto& [name, rows] : by_series_) {
      std::vector<forecast::Sample>& samples = recording[name];
      SNUG_ASSIGN_OR_RETURN(samples, InOrder(name, std::move(rows)));
      covered += samples.back().at - samples.front().at;
    }
    if (covered > absl::Hours(kMostHoursOfAllSeries))
      return BeyondLimit("its series span more than ", kMostHoursOfAllSeries, " hours in all");
    return recording;
  }

 private:
  const Layout& layout_;
  std::array<size_t, kColumns.size()> indexes_{};
  std::map<std::string, Measurements> by_series_;
};

}  // namespace

absl::StatusOr<forecast::Recording> ParseTrace(std::string file) {
  absl::string_view text = file;
  if (absl::StrContains(text.substr(0, 100), '\0'))
    return Invalid("line 1: this is UTF-16 or no text at all: save it as CSV in UTF-8");
  text = os::WithoutByteOrderMark(text);
  SNUG_RETURN_IF_ERROR(CheckLines(text));
  SNUG_ASSIGN_OR_RETURN(const Layout layout, ConsumeHeader(text));
  Rows rows(layout);
  SNUG_RETURN_IF_ERROR(
      ReadCsv(text, layout.separator, layout.line + 1, std::bind_front(&Rows::Add, &rows)));
  // The text and the samples would not fit side by side.
  std::string().swap(file);
  return rows.Finish();
}

void WriteTrace(const forecast::Recording& recording,
                absl::FunctionRef<void(absl::string_view)> write) {
  write(absl::StrJoin(kColumns, ",") + "\n");
  for (const auto& [name, samples] : recording) {
    const std::string field = CsvField(name);
    for (const forecast::Sample& sample : samples) {
      write(absl::StrFormat("%s,%d,%.3f,%.0f\n", field, absl::ToUnixSeconds(sample.at),
                            sample.cores.value_or(0), sample.bytes.value_or(0)));
    }
  }
}

std::string FormatTrace(const forecast::Recording& recording) {
  std::string text;
  WriteTrace(recording, [&](absl::string_view line) { absl::StrAppend(&text, line); });
  return text;
}

}  // namespace snug::cli
