#pragma once

#include <optional>
#include <stop_token>

#include "libs/base/clock.h"
#include "libs/base/mutex.h"
#include "libs/base/object_key.h"
#include "libs/kube/reader.h"

namespace snug::runtime {

// Wall time that no single wrong clock can move, since what is stored expires by it. Thread-safe.
//
// It is this machine's time while that agrees with the API server's, which shows in the stamp that
// the server puts on each renewal of this replica's Lease. If either clock jumps, it runs on by the
// monotonic clock.
class ClusterClock final : public Clock {
 public:
  // Clocks agree if they are this close.
  static constexpr absl::Duration kTolerance = absl::Minutes(1);
  // A jump is followed once both clocks have kept to it for this long.
  static constexpr absl::Duration kFollowAfter = absl::Minutes(5);

  // `own` and `reader` must outlive it.
  ClusterClock(const Clock& own, kube::Reader& reader, ObjectKey own_lease);

  // Until the first check, this is only the machine's word.
  absl::Time Now() const override;
  Instant Monotonic() const override { return own_.Monotonic(); }

  // Fails unless the Lease has just been renewed.
  absl::Status Check(const std::stop_token& stop);
  // Returns false if it was stopped first.
  bool AwaitFirstCheck(const std::stop_token& stop);
  // Checks once a minute.
  void Run(const std::stop_token& stop);

 private:
  struct Readings {
    absl::Time own;
    absl::Time server;
    // Another Lease was just renewed, by the server's time.
    bool peer_backs_server = false;
  };

  absl::StatusOr<Readings> Read(const std::stop_token& stop) const;
  void Adjust(const Readings& readings);
  absl::Time Expected() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Clock& own_;
  kube::Reader& reader_;
  const ObjectKey own_lease_;

  mutable Mutex mutex_;
  absl::Time set_to_ ABSL_GUARDED_BY(mutex_);
  Instant set_at_ ABSL_GUARDED_BY(mutex_);
  bool checked_ ABSL_GUARDED_BY(mutex_) = false;
  // Both clocks have backed the time at some check.
  bool confirmed_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<Instant> disputed_since_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::runtime
