#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <absl/status/statusor.h>
#include <gmock/gmock.h>

#include "libs/base/json.h"

namespace snug::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Ends the test with the error, from any depth of helper.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline JsonDocument Parsed(absl::string_view text) { return Must(JsonDocument::Parse(text)); }

// The message of an error, or "" for success.
template <typename Result>
std::string ErrorOf(const Result& result) {
  return std::string(StatusOf(result).message());
}

}  // namespace snug::test
