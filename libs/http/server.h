#pragma once

#include <functional>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "libs/base/address.h"
#include "libs/http/certificate.h"

namespace snug::http {

struct Incoming {
  absl::string_view method;
  absl::string_view path;  // Without the query.
  absl::string_view authorization;
  absl::string_view body;
};

struct Reply {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
};

// An HTTP/1.1 server on one thread of its own, which it stops when it is destroyed. A body may have
// 8 MiB, and a connection may stay silent for two minutes.
class Server {
 public:
  // Runs on the server's thread, so it should answer from memory.
  using Handler = std::function<Reply(const Incoming&)>;

  struct Options {
    Address address;
    // Connections are refused until there is a certificate.
    bool tls = false;
    // Other processes may listen on the same port, and the kernel spreads connections among them.
    bool share_port = false;
  };

  static absl::StatusOr<std::unique_ptr<Server>> Start(const Options& options, Handler handler);

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Takes effect for new connections. Thread-safe.
  absl::Status UseCertificate(const KeyPair& pair);
  uint16_t port() const;

 private:
  struct State;
  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace snug::http
