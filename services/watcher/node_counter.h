#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "libs/base/mutex.h"
#include "libs/bus/publisher.h"
#include "libs/os/wakeup.h"
#include "libs/resources/node_usage.h"

namespace snug::watcher {

// Publishes what the pods on each node hold of it. It is given the pods as they go on the bus, so
// it counts exactly those that readers see. Thread-safe.
class NodeCounter {
 public:
  explicit NodeCounter(bus::Publisher& publisher) : publisher_(publisher) {}

  // Takes a complete list, and publishes at once.
  void Replace(const std::map<ObjectKey, std::string>& pods);
  void Update(const ObjectKey& key, const std::optional<std::string>& pod);
  // Publishes what Update has changed.
  void Run(const std::stop_token& stop);

 private:
  bus::Publisher& publisher_;
  os::Wakeup wakeup_;

  // Also keeps the publisher from getting a node's versions out of order.
  Mutex mutex_;
  NodeLedger ledger_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
