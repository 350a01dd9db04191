#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace snug::promql {

struct Token {
  // A duration is a number.
  enum class Kind : uint8_t { kWord, kNumber, kString, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  // A string is in double quotes, however it was written.
  std::string text;
  size_t offset = 0;
};

// PromQL's tokens, without the comments. The last is kEnd.
absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view query);

// As a string of PromQL.
std::string Quote(absl::string_view text);

// A label's name as a query has it: in quotes, unless it is a plain word.
std::string QuoteName(const std::string& name);

}  // namespace snug::promql
