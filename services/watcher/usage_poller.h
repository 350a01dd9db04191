#pragma once

#include <stop_token>

#include "libs/runtime/service.h"

namespace snug::watcher {

// Reads the usage of all pods from `metrics.k8s.io`, and publishes it by namespace.
class UsagePoller {
 public:
  UsagePoller(runtime::Service& service, absl::Duration interval);

  void Run(const std::stop_token& stop);

 private:
  absl::Status Poll(const std::stop_token& stop);

  runtime::Service& service_;
  const absl::Duration interval_;
  const MalformedInput malformed_;
  Counters& polls_;
};

}  // namespace snug::watcher
