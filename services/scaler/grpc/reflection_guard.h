#pragma once

#include <atomic>

#include <absl/cleanup/cleanup.h>
#include <grpcpp/security/auth_metadata_processor.h>

#include "services/scaler/grpc/authorizer.h"

namespace snug::scaler {

// Asks for a token before gRPC's own reflection service answers. Snug's calls check theirs later,
// when they know the namespace.
class ReflectionGuard final : public grpc::AuthMetadataProcessor {
 public:
  ReflectionGuard(kube::Client& client, std::stop_token stop)
      : authorizer_(client), stop_(std::move(stop)) {}

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    // gRPC gives each check a thread, with no limit of its own.
    constexpr int kMostAtOnce = 16;
    const auto path = metadata.find(":path");
    if (path != metadata.end() && path->second.starts_with("/snug.")) return grpc::Status::OK;
    const absl::Cleanup leave = [this] { --checking_; };
    if (++checking_ > kMostAtOnce) return {grpc::RESOURCE_EXHAUSTED, "too many calls at once"};
    const absl::Status status = authorizer_.Authenticate(BearerTokenIn(metadata), stop_).status();
    return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
  }

 private:
  Authorizer authorizer_;
  const std::stop_token stop_;
  std::atomic<int> checking_ = 0;
};

}  // namespace snug::scaler
