#pragma once

#include <memory>

#include "libs/base/mutex.h"
#include "libs/http/server.h"
#include "libs/telemetry/metrics.h"

namespace grpc {
class Server;
}

namespace snug::runtime {

// Serves /metrics, /healthz and /readyz over HTTP, and readiness as the gRPC health service.
class Health {
 public:
  // Starts out unready.
  static absl::StatusOr<std::unique_ptr<Health>> Start(Registry& registry, const Address& http,
                                                       const Address& grpc);
  Health(const Health&) = delete;
  Health& operator=(const Health&) = delete;
  ~Health();

  // An error says what is missing. Changes are logged.
  void SetReadiness(const absl::Status& readiness);

 private:
  explicit Health(Registry& registry);

  http::Reply Answer(const http::Incoming& request);
  absl::Status StartGrpc(const Address& address);

  Registry& registry_;
  prometheus::Gauge& ready_;
  Mutex mutex_;
  absl::Status readiness_ ABSL_GUARDED_BY(mutex_) = absl::UnavailableError("starting");
  std::unique_ptr<grpc::Server> grpc_;
  std::unique_ptr<http::Server> http_;
};

}  // namespace snug::runtime
