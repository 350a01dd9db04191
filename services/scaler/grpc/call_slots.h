#pragma once

#include <map>
#include <string>

#include "libs/base/mutex.h"

namespace snug::scaler {

// Counts the calls that are under way. A namespace gets another only while it has fewer than are
// free, so no one namespace can take them all. Thread-safe.
class CallSlots {
 public:
  explicit CallSlots(int count) : free_(count) {}

  bool Take(const std::string& ns) {
    const MutexLock lock(mutex_);
    const auto found = held_.find(ns);
    if ((found == held_.end() ? 0 : found->second) >= free_) return false;
    ++held_[ns];
    --free_;
    return true;
  }

  void GiveBack(const std::string& ns) {
    const MutexLock lock(mutex_);
    if (--held_.at(ns) == 0) held_.erase(ns);
    ++free_;
  }

 private:
  Mutex mutex_;
  int free_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, int> held_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
