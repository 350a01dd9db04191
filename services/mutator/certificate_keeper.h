#pragma once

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
  CertificateKeeper(runtime::Service& service, http::Server& server);

  void Run(const std::stop_token& stop);
  // OK from the first time that a trusted certificate is served.
  absl::Status Readiness() const;

 private:
  // Returns when to look again.
  absl::StatusOr<absl::Duration> Reconcile(const std::stop_token& stop);

  runtime::Service& service_;
  http::Server& server_;
  // Of both the Secret and the configuration.
  const std::string name_;
  prometheus::Gauge& expiry_;
  os::Wakeup wakeup_;

  std::string served_;
  std::string trusted_;
  Instant trusted_since_;

  mutable Mutex mutex_;
  absl::Status readiness_ ABSL_GUARDED_BY(mutex_) = absl::UnavailableError("no certificate yet");
};

}  // namespace snug::mutator
