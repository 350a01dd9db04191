#include "cli/replay/csv.h"

#include <csv.h>

#include <algorithm>
#include <memory>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "libs/base/status.h"

namespace snug::cli {
namespace {

// What libcsv's callbacks work on.
struct Reading {
  const OnRow& on_row;
  // Where the row began.
  int64_t line;
  Row row;
  bool row_ended = true;
  absl::Status status;

  static void OnField(void* text, size_t size, void* self) {
    static_cast<Reading*>(self)->row.emplace_back(
        absl::StripAsciiWhitespace({static_cast<const char*>(text), size}));
  }

  static void OnRowEnd(int /*terminator*/, void* self) {
    Reading& reading = *static_cast<Reading*>(self);
    if (!std::ranges::all_of(reading.row, &std::string::empty))
      reading.status = reading.on_row(reading.row, reading.line);
    reading.row.clear();
    reading.row_ended = true;
  }
};

}  // namespace

absl::Status ReadCsv(absl::string_view text, char separator, int64_t first_line,
                     const OnRow& on_row) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, &csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  // Otherwise it takes a tab for padding even where that is the separator.
  csv_set_space_func(&parser, [](unsigned char c) { return static_cast<int>(c == ' '); });

  Reading reading{.on_row = on_row, .line = first_line};
  size_t row_bytes = 0;
  for (int64_t line = first_line; !text.empty() && reading.status.ok(); ++line) {
    if (std::exchange(reading.row_ended, false)) {
      reading.line = line;
      row_bytes = 0;
    }
    const absl::string_view next = ConsumeLine(text);
    row_bytes += next.size();
    if (row_bytes > kLongestRow) {
      reading.status =
          Invalid("a quote is not closed within ", kLongestRow / 1024, " KiB, the limit for a row");
    } else if (csv_parse(&parser, next.data(), next.size(), &Reading::OnField, &Reading::OnRowEnd,
                         &reading) != next.size()) {
      reading.status.Update(Invalid("a quote is out of place"));
    }
  }
  if (reading.status.ok() &&
      csv_fini(&parser, &Reading::OnField, &Reading::OnRowEnd, &reading) != 0)
    reading.status = Invalid("a quote is never closed");
  return Annotate(reading.status, absl::StrCat("line ", reading.line));
}

absl::string_view ConsumeLine(absl::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const auto size = static_cast<size_t>(end - text.begin());
  const absl::string_view line = text.substr(0, size + (text.substr(size, 2) == "\r\n" ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

std::string CsvField(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return "\"" + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + "\"";
}

}  // namespace snug::cli
