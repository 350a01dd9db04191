#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <string>

#include "libs/os/listener.h"
#include "libs/runtime/service.h"

namespace snug::scaler {

// Serves the gRPC API over TLS, and starts over with a certificate that has changed.
class ApiServer {
 public:
  struct Options {
    Address address{.port = 9832};
    std::string certificate_file;
    std::string key_file;
    // Room for an agent on each of the 5,000 nodes that Kubernetes supports.
    int64_t most_connections = 8192;
  };

  // Fails if the address is taken or the files are unusable.
  static absl::StatusOr<std::unique_ptr<ApiServer>> Create(runtime::Service& service,
                                                           const Options& options);

  void Run(const std::stop_token& stop);
  absl::Status Readiness() const;

 private:
  ApiServer(runtime::Service& service, Options options, os::Listener listener);

  absl::StatusOr<http::KeyPair> KeyPair(const std::stop_token& stop) const;
  // Returns once `pair` is no longer the one to serve.
  absl::Status ServeWith(const http::KeyPair& pair, const std::stop_token& stop);

  runtime::Service& service_;
  const Options options_;
  // gRPC 1.51 cannot limit the connections to a port of its own.
  os::Listener listener_;
  const std::function<void(const char*)> on_refusal_;
  std::atomic<bool> has_served_ = false;
};

}  // namespace snug::scaler
