#pragma once

#include <condition_variable>
#include <functional>
#include <stop_token>

#include <absl/status/statusor.h>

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

// Hands keys to workers. An error is retried with a backoff of its key's own, so one bad object
// never holds up another. Thread-safe.
class WorkQueue {
 public:
  WorkQueue(Registry& registry, std::string name);

  void Add(const ObjectKey& key, absl::Duration delay = absl::ZeroDuration());
  // One worker's loop.
  void Work(const Reconcile& reconcile, const std::stop_token& stop);

 private:
  std::optional<ObjectKey> Take(const std::stop_token& stop);
  void Finish(const ObjectKey& key, const absl::StatusOr<Requeue>& result);
  void ShowDepth(Instant now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string name_;
  Counters& reconciles_;
  prometheus::Histogram& duration_;
  prometheus::Gauge& depth_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  Schedule schedule_ ABSL_GUARDED_BY(mutex_);
  Instant count_again_at_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::runtime
