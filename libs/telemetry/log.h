#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include <absl/status/status.h>
#include <absl/strings/str_cat.h>

// One line per entry on standard error: a fixed message, and the particulars as fields.
namespace snug::log {

enum class Level : uint8_t { kDebug, kInfo, kWarning, kError };
enum class Format : uint8_t { kJson, kText };

struct Field {
  Field(absl::string_view name, const absl::AlphaNum& text) : key(name), value(text.Piece()) {}
  // NOLINTNEXTLINE(google-explicit-constructor): a status in a list of fields is the field "error".
  Field(const absl::Status& status) : key("error"), value(status.message()) {}

  absl::string_view key;
  std::string value;
};
using Fields = std::initializer_list<Field>;

// Call before starting threads.
void Configure(const std::string& service, Level lowest, Format format);

void Write(Level level, absl::string_view message, Fields fields);

inline void Debug(absl::string_view message, Fields fields = {}) {
  Write(Level::kDebug, message, fields);
}
inline void Info(absl::string_view message, Fields fields = {}) {
  Write(Level::kInfo, message, fields);
}
inline void Warning(absl::string_view message, Fields fields = {}) {
  Write(Level::kWarning, message, fields);
}
inline void Error(absl::string_view message, Fields fields = {}) {
  Write(Level::kError, message, fields);
}

}  // namespace snug::log
