#pragma once

#include <condition_variable>
#include <stop_token>

#include "libs/base/mutex.h"
#include "libs/base/time.h"

namespace snug::os {

// Lets a loop sleep until there is something to do. A notification is kept until it is waited for.
class Wakeup {
 public:
  void Notify();

  // Both return false once `stop` is requested.
  bool WaitFor(absl::Duration span, const std::stop_token& stop);
  bool WaitUntil(Instant deadline, const std::stop_token& stop) {
    return WaitFor(deadline - Instant::Now(), stop);
  }

 private:
  Mutex mutex_;
  std::condition_variable_any changed_;
  bool notified_ ABSL_GUARDED_BY(mutex_) = false;
};

// Returns false once `stop` is requested.
inline bool Sleep(absl::Duration span, const std::stop_token& stop) {
  return Wakeup().WaitFor(span, stop);
}

}  // namespace snug::os
