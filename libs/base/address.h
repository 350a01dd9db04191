#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace snug {

struct Address {
  std::string host;  // Without brackets. Empty means every interface.
  uint16_t port = 0;

  std::string ToString() const;
};

// Reads "host:port", "[::1]:port" or ":port".
absl::StatusOr<Address> ParseAddress(absl::string_view text);

}  // namespace snug
