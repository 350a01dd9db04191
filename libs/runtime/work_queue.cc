#include "libs/runtime/work_queue.h"

#include <algorithm>

#include "libs/telemetry/log.h"

namespace snug::runtime {

WorkQueue::WorkQueue(Registry& registry, std::string name, const Clock& clock)
    : name_(std::move(name)),
      clock_(clock),
      reconciles_(registry.Counter("snug_reconciles_total",
                                   "Passes over one object or namespace, by result.")),
      duration_(registry.Timer("snug_reconcile_seconds", "Time of one pass, API calls included.")),
      depth_(registry.Gauge("snug_queue_depth", "Keys that are due and wait for a worker.")
                 .Add({{"queue", name_}})) {}

void WorkQueue::Add(const ObjectKey& key, absl::Duration delay) {
  const MutexLock lock(mutex_);
  const Instant now = clock_.Monotonic();
  // Here too, as every worker may be stuck.
  ShowDepth(now);
  schedule_.Add(key, now + delay);
  changed_.notify_one();
}

void WorkQueue::Add(const ObjectKey& key, Priority priority) {
  const MutexLock lock(mutex_);
  const Instant now = clock_.Monotonic();
  ShowDepth(now);
  schedule_.AddNow(key, priority, now);
  changed_.notify_one();
}

void WorkQueue::Work(const Reconcile& reconcile, const std::stop_token& stop) {
  while (const std::optional<ObjectKey> key = Await(stop)) Run(reconcile, *key, stop);
}

bool WorkQueue::RunNext(const Reconcile& reconcile) {
  MutexLock lock(mutex_);
  const std::optional<ObjectKey> key = Take(clock_.Monotonic());
  lock.Unlock();
  if (key) Run(reconcile, *key, {});
  return key.has_value();
}

Instant WorkQueue::NextDue() const {
  const MutexLock lock(mutex_);
  return schedule_.NextDue();
}

std::optional<ObjectKey> WorkQueue::Await(const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  while (!stop.stop_requested()) {
    const Instant now = clock_.Monotonic();
    if (std::optional<ObjectKey> key = Take(now)) {
      // Another worker takes over waiting for the next key.
      if (schedule_.NextDue() != Instant::Never()) changed_.notify_one();
      return key;
    }
    const Instant due = schedule_.NextDue();
    changed_.wait_for(mutex_, stop, absl::ToChronoNanoseconds(std::min(due - now, absl::Hours(1))),
                      [&] {
                        mutex_.AssertHeld();
                        return schedule_.NextDue() < due;
                      });
  }
  return std::nullopt;
}

std::optional<ObjectKey> WorkQueue::Take(Instant now) {
  std::optional<ObjectKey> key = schedule_.Take(now);
  ShowDepth(now);
  return key;
}

void WorkQueue::Run(const Reconcile& reconcile, const ObjectKey& key, const std::stop_token& stop) {
  const Instant started = clock_.Monotonic();
  const absl::StatusOr<Requeue> result = reconcile(key, stop);
  duration_.Observe(absl::ToDoubleSeconds(clock_.Monotonic() - started));
  if (!stop.stop_requested()) Finish(key, result);
}

void WorkQueue::Finish(const ObjectKey& key, const absl::StatusOr<Requeue>& result) {
  const char* outcome = "ok";
  if (absl::IsAborted(result.status()) || absl::IsNotFound(result.status())) {
    // The object has moved on, and the news is on its way.
    outcome = "conflict";
    log::Debug("acted on an old version", {{"key", key.ToString()}, result.status()});
  } else if (!result.ok()) {
    outcome = "error";
    log::Warning("will try again", {{"key", key.ToString()}, result.status()});
  }
  reconciles_.Add({{"queue", name_}, {"result", outcome}}).Increment();

  const MutexLock lock(mutex_);
  if (result.ok()) {
    schedule_.Finish(key, clock_.Monotonic() + *result);
  } else {
    schedule_.Fail(key, clock_.Monotonic());
  }
}

// A backlog is counted only once a second, as that takes a pass over it.
void WorkQueue::ShowDepth(Instant now) {
  if (schedule_.HasDue(now) && now < count_again_at_) return;
  depth_.Set(static_cast<double>(schedule_.CountDue(now)));
  count_again_at_ = now + absl::Seconds(1);
}

}  // namespace snug::runtime
