#pragma once

#include <absl/time/clock.h>

#include "libs/base/time.h"

namespace snug {

// Reconcilers read the time from this, so that a test or a simulation can step it. Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  // Wall time, for what is stored or compared with an object's timestamps.
  virtual absl::Time Now() const = 0;
  // For timeouts.
  virtual Instant Monotonic() const = 0;
};

class SystemClock final : public Clock {
 public:
  absl::Time Now() const override { return absl::Now(); }
  Instant Monotonic() const override { return Instant::Now(); }
};

inline const SystemClock kSystemClock;

// Stands still until it is advanced. Only one thread may use it.
class FakeClock final : public Clock {
 public:
  explicit FakeClock(absl::Time start) : now_(start) {}

  absl::Time Now() const override { return now_; }
  Instant Monotonic() const override { return Instant(now_ - absl::UnixEpoch()); }
  void Advance(absl::Duration span) { now_ += span; }

 private:
  absl::Time now_;
};

}  // namespace snug
