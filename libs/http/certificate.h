#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace snug::http {

// Both in PEM.
struct KeyPair {
  std::string certificate;
  std::string key;
};

// A P-256 certificate for servers and clients that is its own trust anchor. Hosts are DNS names or
// IP addresses.
absl::StatusOr<KeyPair> MakeSelfSigned(const std::string& common_name,
                                       const std::vector<std::string>& hosts, absl::Time valid_from,
                                       absl::Time valid_until);

// When the pair expires. Fails unless it parses, belongs together and is valid for every host.
absl::StatusOr<absl::Time> ExpiryOf(const KeyPair& pair, const std::vector<std::string>& hosts);

}  // namespace snug::http
