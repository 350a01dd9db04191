#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/apis/prometheus.h"
#include "libs/kube/credentials.h"
#include "libs/promql/request_secrets.h"
#include "libs/runtime/flags.h"

namespace snug::promql {

// On the recommender's Lease, beside the URL.
inline constexpr const char* kMatchersAnnotation = "snug.dev/prometheus-label-matcher";

// Queries one Prometheus. An answer that lacks a part of the data is an error. Thread-safe.
class Client {
 public:
  struct Options {
    std::string url;
    // They select this cluster's series.
    std::vector<std::string> matchers;
    std::string bearer_token_file;
    std::string username;
    std::string password_file;
    std::string ca_file;
    std::string certificate_file;
    std::string key_file;
    bool insecure = false;
    RequestSecrets secrets;

    // `purpose` is the help of --prometheus-url.
    void AddTo(runtime::Flags& flags, const std::string& purpose);
  };

  // Fails if a flag is wrong or a file cannot be read. Does not contact the server.
  static absl::StatusOr<std::unique_ptr<Client>> Create(const Options& options);

  struct Query {
    std::string expression;
    // In whole seconds.
    absl::Time start;
    absl::Time end;
    absl::Duration step;
  };
  using Result = absl::StatusOr<std::vector<apis::PrometheusSeries>>;

  Result Range(const Query& query, const std::stop_token& stop);
  // Each series has one point. The reply may be as large as a whole cluster needs.
  Result At(const std::string& expression, absl::Time time, const std::stop_token& stop);
  // The series that exist in about that time, without points. The server reads only its index.
  Result Series(const std::string& selector, absl::Time start, absl::Time end,
                const std::stop_token& stop);

  // For the caller to put in each selector. Empty if there are none.
  const std::string& matchers() const { return matchers_; }
  // Without the URL's parameters, which may be secret.
  const std::string& server() const { return server_; }

 private:
  struct Call {
    const char* method;
    const char* path;
    // Each is "name=value", percent-encoded.
    std::vector<std::string> parameters;
    size_t largest_reply;
    Result (*read)(int http_status, absl::string_view body);
  };

  Client(const kube::Config& config, std::vector<std::string> url_parameters, std::string matchers,
         RequestSecrets secrets);

  absl::Status Authorize(const kube::Identity& identity, http::Request& request) const;
  Result Send(Call call, const std::stop_token& stop);

  const std::string server_;
  const std::vector<std::string> url_parameters_;
  const std::string matchers_;
  const RequestSecrets secrets_;
  // The same forms as in a kubeconfig, and rotated in the same way.
  kube::Credentials credentials_;
  http::Client http_;
};

}  // namespace snug::promql
