#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/runtime/service.h"

// A self-signed certificate that a service's replicas share in a Secret.
namespace snug::runtime {

inline constexpr absl::Duration kCertificateLifetime = absl::Hours(24 * 365);

// The stored key pair, after making one if none is usable. Aborted if another replica was quicker.
absl::StatusOr<http::KeyPair> SharedKeyPair(Service& service, const std::vector<std::string>& hosts,
                                            const std::stop_token& stop);

// The Secret's key pair, unless that is unusable for `hosts` or in the last third of its life.
std::optional<http::KeyPair> UsableKeyPair(Json secret, const std::vector<std::string>& hosts,
                                           absl::Time now);

// The Secret that holds `pair`. It replaces only the version of `previous`, which may be absent.
std::string SecretObject(const std::string& name, Json previous, const http::KeyPair& pair);

}  // namespace snug::runtime
