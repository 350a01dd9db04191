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
  // With a wildcard in place of an empty host.
  std::string ToListenOn() const { return Address{host.empty() ? "::" : host, port}.ToString(); }
};

// Reads "host:port", "[::1]:port" or ":port".
absl::StatusOr<Address> ParseAddress(absl::string_view text);

}  // namespace snug
