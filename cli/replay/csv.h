#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <absl/status/status.h>

namespace snug::cli {

// The most bytes in one row, which also bounds the number of columns.
inline constexpr size_t kLongestRow = size_t{64} * 1024;

using Row = std::vector<std::string>;
using OnRow = std::function<absl::Status(const Row& row, int64_t line)>;

// Hands over each row that is not blank, its fields trimmed. Stops at the first error, which it
// returns with the line in front. The text begins on `first_line`, and none of its lines is
// longer than kLongestRow.
absl::Status ReadCsv(absl::string_view text, char separator, int64_t first_line,
                     const OnRow& on_row);

// Takes one line off the front, with its end: LF, CRLF or CR.
absl::string_view ConsumeLine(absl::string_view& text);

// In quotes if it needs them.
std::string CsvField(const std::string& text);

}  // namespace snug::cli
