#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "libs/base/mutex.h"
#include "libs/base/time.h"
#include "libs/http/client.h"
#include "libs/kube/config.h"

namespace snug::kube {

// What one request needs to trust the server and to be trusted by it.
struct Identity {
  std::string authorization;  // The header's value; may be empty.
  http::TlsOptions tls;
};

// Keeps an identity current as files rotate and plugin credentials expire. Thread-safe.
class Credentials {
 public:
  explicit Credentials(Config config) : config_(std::move(config)) {}

  // Reads files again once a minute, and runs the plugin again when its answer expires. If that
  // fails, the last good identity stays in use.
  absl::StatusOr<std::shared_ptr<const Identity>> Get(Instant now,
                                                      const std::stop_token& stop = {});

  // The server has answered 401 to `identity`, so the next Get reads anew.
  void Refused(const std::shared_ptr<const Identity>& identity);

 private:
  const Config config_;
  Mutex mutex_;
  std::shared_ptr<const Identity> identity_ ABSL_GUARDED_BY(mutex_);
  Instant good_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::kube
