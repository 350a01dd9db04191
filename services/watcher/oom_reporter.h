#pragma once

#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "libs/bus/oom_log.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/service.h"

namespace snug::watcher {

// Finds OOM kills and evictions for memory in pods' statuses, and appends each to the bus once.
// Thread-safe.
class OomReporter {
 public:
  explicit OomReporter(runtime::Service& service);

  // Does not wait for the bus.
  void Observe(const v1::Pod& pod);
  void Run(const std::stop_token& stop);

 private:
  bus::OomLog log_;
  prometheus::Counter& kills_;
  os::Wakeup wakeup_;

  std::mutex mutex_;
  // Both by the kill's id.
  std::map<std::string, absl::Time> seen_;
  std::map<std::string, v1::OomKill> unsent_;
};

}  // namespace snug::watcher
