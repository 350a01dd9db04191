#include "libs/os/wakeup.h"

#include <algorithm>

namespace snug::os {

void Wakeup::Notify() {
  const MutexLock lock(mutex_);
  notified_ = true;
  changed_.notify_one();
}

bool Wakeup::WaitFor(absl::Duration span, const std::stop_token& stop) {
  // std::chrono overflows on an infinite span.
  constexpr absl::Duration kCentury = absl::Hours(24 * 365 * 100);
  const MutexLock lock(mutex_);
  changed_.wait_for(mutex_, stop,
                    absl::ToChronoNanoseconds(std::clamp(span, absl::ZeroDuration(), kCentury)),
                    [this] {
                      mutex_.AssertHeld();
                      return notified_;
                    });
  notified_ = false;
  return !stop.stop_requested();
}

}  // namespace snug::os
