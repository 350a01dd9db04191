#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "libs/base/json.h"
#include "libs/http/client.h"
#include "libs/kube/credentials.h"
#include "libs/kube/patch.h"
#include "libs/kube/reader.h"
#include "libs/telemetry/metrics.h"

namespace snug::kube {

struct Call {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string content_type = "application/json";
  bool prefer_protobuf = false;
  // Asks for only the metadata of one object, in JSON.
  bool only_metadata = false;
  // For all attempts together.
  absl::Duration timeout = absl::Seconds(30);
  // See http::Request.
  absl::Duration idle_timeout = absl::InfiniteDuration();
  decltype(http::Request::stream) stream;
  std::function<void()> on_caught_up;
  // Asked before each attempt, since a wait for Retry-After can outlast the right to write.
  std::function<absl::Status()> may_send;
  std::stop_token stop;
};

// Talks to one API server. Thread-safe.
class Client final : public Reader {
 public:
  // Fails if the credentials cannot be read. Does not contact the server.
  static absl::StatusOr<std::unique_ptr<Client>> Create(const Config& config,
                                                        std::string user_agent, Registry& registry,
                                                        const std::stop_token& stop = {});

  // Waits out Retry-After, and tries fresh credentials after a 401. A response that is not 2xx
  // becomes an error, with the codes of ErrorOf.
  absl::StatusOr<http::Response> Send(const Call& call);
  absl::StatusOr<JsonDocument> Fetch(const Call& call);
  absl::StatusOr<JsonDocument> FetchIfExists(const std::string& path,
                                             const std::stop_token& stop) override;

  const std::string& server() const { return server_; }

 private:
  Client(const Config& config, std::string user_agent, Registry& registry);

  absl::StatusOr<http::Response> Attempt(const Call& call, Instant deadline);

  const std::string server_;
  const std::string proxy_url_;
  const std::string user_agent_;
  Credentials credentials_;
  http::Client http_;
  Counters& requests_;
};

}  // namespace snug::kube
