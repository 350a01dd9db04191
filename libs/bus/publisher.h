#pragma once

#include <functional>
#include <stop_token>

#include "libs/base/mutex.h"
#include "libs/bus/connection.h"
#include "libs/bus/outbox.h"
#include "libs/bus/subjects.h"
#include "libs/os/wakeup.h"
#include "libs/telemetry/metrics.h"
#include "snug/v1/bus.pb.h"

namespace snug::bus {

// An object must fit in NATS' default message size of 1 MiB, with room to spare.
inline constexpr size_t kLargestObject = size_t{512} * 1024;

// Keeps the stream of one kind equal to what it is told. It never repairs a stream: on any doubt it
// starts a new epoch from its own copy. Thread-safe, and only Run waits for the bus.
class Publisher {
 public:
  // Gives a number above every earlier epoch of the kind.
  using EpochSource = std::function<absl::StatusOr<uint64_t>(const std::stop_token&)>;

  Publisher(Connection& bus, Registry& registry, KindSubjects subjects, EpochSource next_epoch);

  // Nothing is published before the first Replace.
  void Replace(std::map<ObjectKey, std::string> objects);
  void Update(const ObjectKey& key, const std::optional<std::string>& object);
  void SetOutOfTouchSince(std::optional<Instant> since);

  // As it was last told, sent or not.
  std::optional<std::string> Find(const ObjectKey& key) const;
  // Whether readers can get in sync from the present epoch.
  bool IsAnnounced() const;

  void Run(const std::stop_token& stop);

 private:
  struct Epoch;
  struct Batch;

  absl::Status RunEpoch(const std::stop_token& stop);
  absl::Status OpenStream(uint64_t epoch);
  void DeleteStreamsBefore(uint64_t epoch, const std::stop_token& stop);
  absl::StatusOr<Batch> NextBatch(Epoch& epoch, Instant now);
  absl::Status Send(Epoch& epoch, const std::string& subject, const v1::StateMessage& message,
                    bool confirm);
  void OnTickRequest(absl::string_view payload);

  Connection& bus_;
  const KindSubjects subjects_;
  const EpochSource next_epoch_;
  const MalformedInput malformed_;
  prometheus::Counter& epochs_;
  prometheus::Counter& published_;
  prometheus::Gauge& objects_;
  os::Wakeup wakeup_;

  mutable Mutex mutex_;
  Outbox outbox_ ABSL_GUARDED_BY(mutex_);
  bool listed_ ABSL_GUARDED_BY(mutex_) = false;
  bool announced_ ABSL_GUARDED_BY(mutex_) = false;
  bool tick_requested_ ABSL_GUARDED_BY(mutex_) = false;
  uint64_t damaged_epoch_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<Instant> out_of_touch_since_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::bus
