#pragma once

#include <condition_variable>
#include <functional>
#include <stop_token>

#include <absl/status/statusor.h>

#include "libs/base/clock.h"
#include "libs/base/mutex.h"
#include "libs/runtime/schedule.h"
#include "libs/telemetry/metrics.h"

namespace snug::runtime {

// When to look at a key again, if nothing changes meanwhile.
using Requeue = absl::Duration;
inline constexpr Requeue kNever = absl::InfiniteDuration();
// For work that waits until the mirrors are in sync.
inline constexpr Requeue kSoon = absl::Milliseconds(500);

// Reads the present state of a key, and writes what differs from what should be.
using Reconcile = std::function<absl::StatusOr<Requeue>(const ObjectKey&, const std::stop_token&)>;

// Hands keys to workers, fairly by namespace. An error is retried with a backoff of its key's own,
// so one bad object never holds up another. Thread-safe.
class WorkQueue {
 public:
  WorkQueue(Registry& registry, std::string name, const Clock& clock = kSystemClock);

  void Add(const ObjectKey& key, absl::Duration delay = absl::ZeroDuration());
  void Add(const ObjectKey& key, Priority priority);

  // One worker's loop. It sleeps in real time.
  void Work(const Reconcile& reconcile, const std::stop_token& stop);
  // Reconciles one key on this thread. Returns false if none is due.
  bool RunNext(const Reconcile& reconcile);
  Instant NextDue() const;

 private:
  std::optional<ObjectKey> Await(const std::stop_token& stop);
  std::optional<ObjectKey> Take(Instant now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Run(const Reconcile& reconcile, const ObjectKey& key, const std::stop_token& stop);
  void Finish(const ObjectKey& key, const absl::StatusOr<Requeue>& result);
  void ShowDepth(Instant now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string name_;
  const Clock& clock_;
  Counters& reconciles_;
  prometheus::Histogram& duration_;
  prometheus::Gauge& depth_;
  mutable Mutex mutex_;
  std::condition_variable_any changed_;
  Schedule schedule_ ABSL_GUARDED_BY(mutex_);
  Instant count_again_at_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::runtime
