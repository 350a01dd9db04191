#include "libs/promql/tokens.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"

namespace snug::promql {
namespace {

constexpr absl::string_view kDigits = "0123456789";

bool IsDigit(char character) { return absl::StrContains(kDigits, character); }

bool IsInName(char character) {
  return absl::ascii_isalnum(static_cast<unsigned char>(character)) || character == '_';
}

bool IsDuration(absl::string_view text) {
  while (!text.empty()) {
    const size_t digits = text.find_first_not_of(kDigits);
    if (digits == 0 || digits == absl::string_view::npos) return false;
    text.remove_prefix(digits);
    if (absl::ConsumePrefix(&text, "ms")) continue;
    if (!absl::StrContains("smhdwy", text.front())) return false;
    text.remove_prefix(1);
  }
  return true;
}

bool IsNumber(absl::string_view text) {
  if (absl::ConsumePrefix(&text, "0x") || absl::ConsumePrefix(&text, "0X"))
    return !text.empty() && text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
  double value = 0;
  return IsDuration(text) || absl::SimpleAtod(text, &value);
}

void AppendEscaped(char character, std::string& out) {
  const auto byte = static_cast<unsigned char>(character);
  if (absl::ascii_iscntrl(byte)) {
    absl::StrAppendFormat(&out, "\\x%02x", byte);
    return;
  }
  if (character == '"' || character == '\\') out += '\\';
  out += character;
}

// Each of these reads the token that `rest` begins with, and removes it.

std::string Take(absl::string_view& rest, size_t size) {
  std::string text(rest.substr(0, size));
  rest.remove_prefix(text.size());
  return text;
}

std::string TakeWord(absl::string_view& rest) {
  size_t size = 0;
  while (size < rest.size() && (IsInName(rest[size]) || rest[size] == ':')) ++size;
  return Take(rest, size);
}

absl::StatusOr<std::string> TakeNumber(absl::string_view& rest) {
  const bool hexadecimal = absl::StartsWithIgnoreCase(rest, "0x");
  size_t size = 1;
  for (; size < rest.size(); ++size) {
    const bool signs_exponent = !hexadecimal && absl::StrContains("+-", rest[size]) &&
                                absl::StrContains("eE", rest[size - 1]);
    if (!IsInName(rest[size]) && rest[size] != '.' && !signs_exponent) break;
  }
  std::string text = Take(rest, size);
  if (!IsNumber(text)) return Invalid("a number or duration is malformed");
  return text;
}

// Escapes stay as they are. Whatever the server makes of them, it finds the same end.
absl::StatusOr<std::string> TakeString(absl::string_view& rest) {
  const char quote = rest.front();
  const bool raw = quote == '`';
  std::string text = "\"";
  for (size_t at = 1; at < rest.size() && (raw || rest[at] != '\n'); ++at) {
    if (rest[at] == quote) {
      rest.remove_prefix(at + 1);
      return text + '"';
    }
    const bool escape = !raw && rest[at] == '\\' && at + 1 < rest.size();
    if (escape) ++at;
    if (!escape || rest[at] == quote) {
      AppendEscaped(rest[at], text);
    } else if (absl::StrContains("abfnrtv\\xuU01234567", rest[at])) {
      text += {'\\', rest[at]};
    } else {
      return Invalid("a string has an unknown escape");
    }
  }
  return Invalid("a string is not closed");
}

absl::StatusOr<std::string> TakeSymbol(absl::string_view& rest) {
  for (const absl::string_view pair : {"==", "!=", "<=", ">=", "=~", "!~"}) {
    if (absl::StartsWith(rest, pair)) return Take(rest, 2);
  }
  if (absl::StrContains("(){}[],:@+-*/%^<>=", rest.front())) return Take(rest, 1);
  return Invalid("a character has no meaning in PromQL");
}

absl::StatusOr<Token> TakeToken(absl::string_view& rest, bool in_brackets) {
  const char first = rest.front();
  Token token;
  if (IsDigit(first) || first == '.') {
    token.kind = Token::Kind::kNumber;
    SNUG_ASSIGN_OR_RETURN(token.text, TakeNumber(rest));
  } else if (IsInName(first) || (first == ':' && !in_brackets)) {
    token.kind = Token::Kind::kWord;
    token.text = TakeWord(rest);
  } else if (absl::StrContains("\"'`", first)) {
    token.kind = Token::Kind::kString;
    SNUG_ASSIGN_OR_RETURN(token.text, TakeString(rest));
  } else {
    token.kind = Token::Kind::kSymbol;
    SNUG_ASSIGN_OR_RETURN(token.text, TakeSymbol(rest));
  }
  return token;
}

}  // namespace

absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view query) {
  std::vector<Token> tokens;
  bool in_brackets = false;
  for (absl::string_view rest = query; !rest.empty();) {
    if (absl::StrContains(" \t\r\n", rest.front())) {
      rest.remove_prefix(1);
    } else if (rest.front() == '#') {
      rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
    } else {
      const size_t offset = query.size() - rest.size();
      absl::StatusOr<Token> next = TakeToken(rest, in_brackets);
      if (!next.ok()) return Annotate(next.status(), absl::StrCat("at byte ", offset + 1));
      Token& token = tokens.emplace_back(*std::move(next));
      token.offset = offset;
      if (token.text == "[" || token.text == "]") in_brackets = token.text == "[";
    }
  }
  tokens.push_back({.offset = query.size()});
  return tokens;
}

std::string Quote(absl::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) AppendEscaped(character, quoted);
  return quoted + '"';
}

std::string QuoteName(const std::string& name) {
  const bool plain = !name.empty() && !IsDigit(name.front()) && absl::c_all_of(name, IsInName);
  return plain ? name : Quote(name);
}

}  // namespace snug::promql
