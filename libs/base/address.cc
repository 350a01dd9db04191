#include "libs/base/address.h"

#include <limits>

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include "libs/base/status.h"

namespace snug {

std::string Address::ToString() const {
  if (absl::StrContains(host, ':')) return absl::StrCat("[", host, "]:", port);
  return absl::StrCat(host, ":", port);
}

absl::StatusOr<Address> ParseAddress(absl::string_view text) {
  const size_t colon = text.rfind(':');
  absl::string_view host = text.substr(0, colon);
  const bool bracketed = absl::StartsWith(host, "[") && absl::EndsWith(host, "]");
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (colon == absl::string_view::npos ||
      host.find_first_of(bracketed ? "/ []" : ":/ []") != absl::string_view::npos) {
    return Invalid("\"", text, "\" is not of the form host:port");
  }
  uint32_t port = 0;
  if (!absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > std::numeric_limits<uint16_t>::max()) {
    return Invalid("\"", text, "\" does not end in a port from 0 to 65535");
  }
  return Address{.host = std::string(host), .port = static_cast<uint16_t>(port)};
}

}  // namespace snug
