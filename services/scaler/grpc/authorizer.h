#pragma once

#include <map>
#include <string>

#include <absl/strings/match.h>
#include <nlohmann/json_fwd.hpp>

#include "libs/base/mutex.h"
#include "libs/base/object_key.h"
#include "libs/kube/client.h"

namespace snug::scaler {

// Of a call's metadata. Empty if it has none.
template <typename Metadata>
std::string BearerTokenIn(const Metadata& metadata) {
  constexpr absl::string_view kScheme = "Bearer ";
  const auto header = metadata.find("authorization");
  if (header == metadata.end()) return "";
  const std::string value(header->second.begin(), header->second.end());
  return absl::StartsWithIgnoreCase(value, kScheme) ? value.substr(kScheme.size()) : "";
}

// Asks the API server who a token belongs to, and what they may do. Thread-safe.
class Authorizer {
 public:
  // How long a "yes" is remembered, and so how long a revocation can take.
  static constexpr absl::Duration kTrustFor = absl::Seconds(10);

  explicit Authorizer(kube::Client& client) : client_(client) {}

  // Unauthenticated or PermissionDenied if not; Unavailable if the API server cannot say.
  absl::Status MayActOnPods(const std::string& token, const std::string& verb,
                            const ObjectKey& pods, const std::stop_token& stop);
  // The same for a call that needs no permission. Returns the TokenReview.
  absl::StatusOr<JsonDocument> Authenticate(const std::string& token, const std::stop_token& stop);

 private:
  absl::StatusOr<JsonDocument> Review(const char* path, const nlohmann::json& spec,
                                      const std::stop_token& stop);
  absl::Status Ask(const std::string& token, const std::string& verb, const ObjectKey& pods,
                   const std::stop_token& stop);

  kube::Client& client_;
  Mutex mutex_;
  std::map<std::string, Instant> allowed_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
