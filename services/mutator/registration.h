#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/base/json.h"
#include "libs/http/certificate.h"

// Decisions about the webhook's certificate, its Secret and its MutatingWebhookConfiguration.
namespace snug::mutator {

inline constexpr absl::Duration kCertificateLifetime = absl::Hours(24 * 365);

// The names under which the API server calls the configuration's webhooks.
std::vector<std::string> HostsOf(Json configuration);

// The Secret's key pair, unless that is unusable for `hosts` or in the last third of its life.
std::optional<http::KeyPair> UsableKeyPair(Json secret, const std::vector<std::string>& hosts,
                                           absl::Time now);

// The Secret that holds `pair`. It replaces only the version of `previous`, which may be absent.
std::string SecretObject(const std::string& name, Json previous, const http::KeyPair& pair);

// A strategic merge patch after which every webhook trusts all `certificates`; nothing if they do.
std::optional<std::string> TrustPatch(Json configuration,
                                      const std::vector<std::string>& certificates);

}  // namespace snug::mutator
