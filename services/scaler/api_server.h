#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <string>

#include "libs/runtime/service.h"

namespace snug::scaler {

// Serves the gRPC API over TLS, and starts over with a certificate that has changed.
class ApiServer {
 public:
  struct Options {
    Address address{.port = 9832};
    std::string certificate_file;
    std::string key_file;
  };

  // Fails if the address is taken or the files are unusable.
  static absl::StatusOr<std::unique_ptr<ApiServer>> Create(runtime::Service& service,
                                                           const Options& options);

  void Run(const std::stop_token& stop);
  absl::Status Readiness() const;

 private:
  ApiServer(runtime::Service& service, Options options)
      : service_(service), options_(std::move(options)) {}

  absl::StatusOr<http::KeyPair> KeyPair(const std::stop_token& stop) const;
  // Returns once `pair` is no longer the one to serve.
  absl::Status ServeWith(const http::KeyPair& pair, const std::stop_token& stop);

  runtime::Service& service_;
  const Options options_;
  std::atomic<bool> has_served_ = false;
};

}  // namespace snug::scaler
