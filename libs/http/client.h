#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "libs/base/address.h"
#include "libs/base/mutex.h"
#include "libs/http/certificate.h"

namespace snug::http {

struct TlsOptions {
  std::string authorities;  // PEM. Empty means the system's.
  KeyPair client;
  std::string server_name;  // Verified, and sent as SNI, in place of the URL's host.
  bool insecure = false;
};

struct Response {
  int status = 0;
  std::string content_type;
  absl::Duration retry_after;
  std::string body;
};

// AWS Signature Version 4.
struct Signing {
  std::string region;
  std::string service;
  std::string key_id;
  std::string secret;
};

struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string body;
  TlsOptions tls;
  // The URL's query must be sorted and percent-encoded, as libcurl signs it as it stands.
  std::optional<Signing> signing;
  std::string proxy_url;  // Empty means the proxy environment variables, except for loopback.
  absl::Duration timeout = absl::Seconds(30);
  absl::Duration idle_timeout = absl::InfiniteDuration();
  size_t largest_response = size_t{1} << 30;
  // If set, gets the body of a 200 response as it arrives, starting with an empty chunk. Returning
  // false ends the request without an error.
  std::function<bool(const Response& head, absl::string_view chunk)> stream;
  // If set, is called when all that has arrived is handled, and each second until more comes.
  std::function<void()> on_caught_up;
  std::stop_token stop;
};

// Thread-safe. Keeps connections open for reuse.
class Client {
 public:
  Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Any HTTP status is a response. Errors are Unavailable where trying again may help, and
  // InvalidArgument for a URL or certificate that is wrong.
  absl::StatusOr<Response> Send(const Request& request);

 private:
  class Connection;

  Mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mutex_);
};

// The host and port of an http or https URL.
absl::StatusOr<Address> AddressOfUrl(const std::string& url);

// Percent-encodes a value for a query string.
std::string Escape(absl::string_view value);

}  // namespace snug::http
