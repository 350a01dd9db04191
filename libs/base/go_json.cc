#include "libs/base/go_json.h"

#include <bit>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <simdjson.h>

namespace snug {
namespace {

constexpr const char* kReplacement = "\xEF\xBF\xBD";
constexpr uint32_t kHighSurrogates = 0xD800;
constexpr uint32_t kLowSurrogates = 0xDC00;
constexpr size_t kEscapeLength = 6;

absl::string_view Take(absl::string_view& text, size_t length) {
  const absl::string_view taken = text.substr(0, length);
  text.remove_prefix(taken.size());
  return taken;
}

bool StartsWithSurrogate(absl::string_view text, uint32_t first) {
  uint32_t unit = 0;
  return absl::ConsumePrefix(&text, "\\u") && absl::SimpleHexAtoi(text.substr(0, 4), &unit) &&
         unit >= first && unit < first + 0x400;
}

void MendEscape(absl::string_view& text, std::string& out) {
  const bool is_high = StartsWithSurrogate(text, kHighSurrogates);
  if (is_high && StartsWithSurrogate(absl::ClippedSubstr(text, kEscapeLength), kLowSurrogates)) {
    absl::StrAppend(&out, Take(text, 2 * kEscapeLength));
  } else if (is_high || StartsWithSurrogate(text, kLowSurrogates)) {
    Take(text, kEscapeLength);
    out += kReplacement;
  } else {
    absl::StrAppend(&out, Take(text, 2));
  }
}

void MendCharacter(absl::string_view& text, std::string& out) {
  const auto length = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(text.front())));
  if (length == 0) {
    out += Take(text, 1).front();
  } else if (length <= text.size() && simdjson::validate_utf8(text.data(), length)) {
    absl::StrAppend(&out, Take(text, length));
  } else {
    Take(text, 1);
    out += kReplacement;
  }
}

// From the opening quote to the closing one.
void MendString(absl::string_view& text, std::string& out) {
  absl::StrAppend(&out, Take(text, 1));
  while (!text.empty() && text.front() != '"') {
    if (text.front() == '\\') {
      MendEscape(text, out);
    } else {
      MendCharacter(text, out);
    }
  }
  absl::StrAppend(&out, Take(text, 1));
}

void MendNumber(absl::string_view& text, std::string& out) {
  const absl::string_view number = Take(text, text.find_first_not_of("0123456789+-.eE"));
  double real = 0;
  int64_t integer = 0;
  if (absl::SimpleAtod(number, &real) && !std::isfinite(real)) {
    absl::StrAppend(&out, "\"", number, "\"");
  } else {
    const bool is_integer = number.find_first_of(".eE") == absl::string_view::npos;
    absl::StrAppend(&out, number, is_integer && !absl::SimpleAtoi(number, &integer) ? ".0" : "");
  }
}

}  // namespace

absl::StatusOr<JsonDocument> ParseGoJson(absl::string_view text) {
  if (absl::StatusOr<JsonDocument> document = JsonDocument::Parse(text); document.ok())
    return document;
  std::string mended;
  mended.reserve(text.size());
  while (!text.empty()) {
    if (text.front() == '"') {
      MendString(text, mended);
    } else if (text.front() == '-' || absl::ascii_isdigit(static_cast<uint8_t>(text.front()))) {
      MendNumber(text, mended);
    } else {
      mended += Take(text, 1).front();
    }
  }
  return JsonDocument::Parse(mended);
}

std::string ShortUtf8(absl::string_view text) {
  constexpr size_t kMostBytes = 512;
  std::string mended;
  for (text = text.substr(0, kMostBytes); !text.empty();) MendCharacter(text, mended);
  return mended;
}

}  // namespace snug
