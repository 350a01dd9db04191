#pragma once

#include <map>
#include <string>

#include "libs/base/mutex.h"
#include "libs/base/object_key.h"
#include "libs/kube/client.h"

namespace snug::scaler {

// Asks the API server who a token belongs to, and what they may do. Thread-safe.
class Authorizer {
 public:
  // How long a "yes" is remembered, and so how long a revocation can take.
  static constexpr absl::Duration kTrustFor = absl::Seconds(10);

  explicit Authorizer(kube::Client& client) : client_(client) {}

  // Unauthenticated or PermissionDenied if not; Unavailable if the API server cannot say.
  absl::Status MayActOnPods(const std::string& token, const std::string& verb,
                            const ObjectKey& pods, const std::stop_token& stop);

 private:
  absl::Status Ask(const std::string& token, const std::string& verb, const ObjectKey& pods,
                   const std::stop_token& stop);

  kube::Client& client_;
  Mutex mutex_;
  std::map<std::string, Instant> allowed_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
