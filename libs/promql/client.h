#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/apis/prometheus.h"
#include "libs/kube/credentials.h"
#include "libs/runtime/flags.h"

namespace snug::promql {

// Queries one Prometheus. Thread-safe.
class Client {
 public:
  struct Options {
    std::string url;
    std::string bearer_token_file;
    std::string username;
    std::string password_file;
    std::string ca_file;
    std::string certificate_file;
    std::string key_file;
    bool insecure = false;

    // `purpose` is the help of --prometheus-url.
    void AddTo(runtime::Flags& flags, const std::string& purpose);
  };

  // Fails if a flag is wrong or a file cannot be read. Does not contact the server.
  static absl::StatusOr<std::unique_ptr<Client>> Create(const Options& options);

  struct Query {
    std::string expression;
    // In whole seconds. The same time twice asks for one point.
    absl::Time start;
    absl::Time end;
    absl::Duration step;
    size_t largest_reply = size_t{4} << 20;
  };

  absl::StatusOr<std::vector<apis::PrometheusSeries>> Range(const Query& query,
                                                            const std::stop_token& stop);

 private:
  explicit Client(const kube::Config& config) : url_(config.server), credentials_(config) {}

  const std::string url_;
  // The same forms as in a kubeconfig, and rotated in the same way.
  kube::Credentials credentials_;
  http::Client http_;
};

}  // namespace snug::promql
