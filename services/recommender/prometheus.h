#pragma once

#include <memory>
#include <optional>
#include <string>

#include "libs/kube/credentials.h"
#include "libs/runtime/flags.h"

namespace snug::recommender {

// Queries one Prometheus. Thread-safe.
class Prometheus {
 public:
  struct Options {
    std::string url = "http://127.0.0.1:9090";
    std::string bearer_token_file;
    std::string username;
    std::string password_file;
    std::string ca_file;
    std::string certificate_file;
    std::string key_file;
    bool insecure = false;

    void AddTo(runtime::Flags& flags);
  };

  // Fails if a flag is wrong or a file cannot be read. Does not contact the server.
  static absl::StatusOr<std::unique_ptr<Prometheus>> Create(const Options& options);

  // The highest value of the last hour, in steps of five minutes; nothing if there are no samples.
  absl::StatusOr<std::optional<double>> Peak(const std::string& query, absl::Time now,
                                             const std::stop_token& stop);

 private:
  explicit Prometheus(const kube::Config& config) : url_(config.server), credentials_(config) {}

  const std::string url_;
  // The same forms as in a kubeconfig, and rotated in the same way.
  kube::Credentials credentials_;
  http::Client http_;
};

}  // namespace snug::recommender
