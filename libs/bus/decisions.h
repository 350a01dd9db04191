#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/bus/connection.h"
#include "libs/os/wakeup.h"
#include "snug/v1/decision.pb.h"

namespace snug::bus {

// Tells whoever listens what a service decides. Nothing depends on it, so decisions are dropped
// rather than waited for when the bus is slow or away. Thread-safe.
class DecisionSender {
 public:
  DecisionSender(Connection& bus, std::string instance, std::string service, bool dry_run)
      : bus_(bus),
        instance_(std::move(instance)),
        service_(std::move(service)),
        dry_run_(dry_run) {}

  void Send(absl::string_view kind, const v1::ObjectMeta& object, absl::string_view reason,
            std::string message);
  void Run(const std::stop_token& stop);

 private:
  Connection& bus_;
  const std::string instance_;
  const std::string service_;
  const bool dry_run_;
  os::Wakeup wakeup_;
  Mutex mutex_;
  std::vector<v1::Decision> unsent_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::bus
