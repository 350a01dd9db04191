#include "libs/os/wakeup.h"

#include <algorithm>

namespace snug::os {

void Wakeup::Notify() {
  const std::scoped_lock lock(mutex_);
  notified_ = true;
  changed_.notify_one();
}

bool Wakeup::WaitFor(absl::Duration span, const std::stop_token& stop) {
  // std::chrono overflows on an infinite span.
  constexpr absl::Duration kCentury = absl::Hours(24 * 365 * 100);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop,
                    absl::ToChronoNanoseconds(std::clamp(span, absl::ZeroDuration(), kCentury)),
                    [this] { return notified_; });
  notified_ = false;
  return !stop.stop_requested();
}

}  // namespace snug::os
