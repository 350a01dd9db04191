#pragma once

#include <map>
#include <memory>
#include <string>

#include "libs/base/mutex.h"

namespace snug::runtime {

// A mutex for each name, so that slow work in one namespace never makes another wait. Thread-safe.
class NamedLocks {
 public:
  // All who hold the result at the same time have the same mutex.
  std::shared_ptr<Mutex> Of(const std::string& name) {
    const MutexLock lock(mutex_);
    std::erase_if(in_use_, [](const auto& each) { return each.second.expired(); });
    std::shared_ptr<Mutex> found = in_use_[name].lock();
    if (!found) in_use_[name] = found = std::make_shared<Mutex>();
    return found;
  }

 private:
  Mutex mutex_;
  std::map<std::string, std::weak_ptr<Mutex>> in_use_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::runtime
