#pragma once

#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/http/server.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/service.h"

namespace snug::mutator {

// Keeps one certificate for all replicas in a Secret, has the webhook configuration trust it, and
// serves it. A new certificate is trusted before it is served, so no admission fails on the way.
class CertificateKeeper {
 public:
  explicit CertificateKeeper(runtime::Service& service);

  void Run(http::Server& server, const std::stop_token& stop);
  // Whether the configuration has the API server call this path.
  bool IsRegistered(absl::string_view path) const;
  // OK from the first time that a trusted certificate is served.
  absl::Status Readiness() const;

 private:
  // Returns when to look again.
  absl::StatusOr<absl::Duration> Reconcile(http::Server& server, const std::stop_token& stop);

  runtime::Service& service_;
  // Of both the Secret and the configuration.
  const std::string name_;
  prometheus::Gauge& expiry_;
  os::Wakeup wakeup_;

  std::string served_;
  std::string trusted_;
  Instant trusted_since_;

  mutable Mutex mutex_;
  std::set<std::string> paths_ ABSL_GUARDED_BY(mutex_);
  absl::Status readiness_ ABSL_GUARDED_BY(mutex_) = absl::UnavailableError("no certificate yet");
};

}  // namespace snug::mutator
