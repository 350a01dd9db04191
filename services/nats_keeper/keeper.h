#pragma once

#include <stop_token>
#include <string>

#include "libs/kube/client.h"

namespace snug::nats_keeper {

struct Options {
  std::string ns = "snug-system";
  std::string host = "*.snug-nats.snug-system.svc";
  std::string permissions_file = "/etc/nats/permissions.conf";
  std::string folder = "/etc/nats-secret";
};

// Keeps the files of one NATS server equal to the Secret, which it makes if there is none.
class Keeper {
 public:
  Keeper(kube::Client& client, Options options) : client_(client), options_(std::move(options)) {}

  // An unusable Secret leaves the files as they are.
  absl::Status WriteFiles(const std::stop_token& stop);
  // Has the server read the files again, if they have changed since it last did.
  absl::Status Reload();

 private:
  absl::StatusOr<JsonDocument> FetchOrCreateSecret(const std::stop_token& stop);

  kube::Client& client_;
  const Options options_;
  bool changed_ = false;
};

}  // namespace snug::nats_keeper
