#pragma once

#include <stop_token>

#include "libs/base/mutex.h"
#include "libs/bus/oom_log.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/service.h"
#include "services/watcher/recent_kills.h"

namespace snug::watcher {

// Finds OOM kills and evictions for memory in pods' statuses, and appends each to the bus. It
// sends those that it remembers again after a reconnect, since the bus may have been wiped.
// Thread-safe.
class OomReporter {
 public:
  explicit OomReporter(runtime::Service& service);

  // Does not wait for the bus.
  void Observe(const v1::Pod& pod, EarlierCopy earlier);
  void Run(const std::stop_token& stop);

 private:
  // Forgets the kills that the bus would no longer keep.
  void Review(bool send_all_again);
  absl::Status SendUnsent(const std::stop_token& stop);

  bus::Connection& bus_;
  bus::OomLog log_;
  prometheus::Counter& kills_;
  os::Wakeup wakeup_;

  Mutex mutex_;
  RecentKills recent_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
