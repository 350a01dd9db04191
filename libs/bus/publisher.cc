#include "libs/bus/publisher.h"

#include <algorithm>
#include <thread>

#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/telemetry/log.h"

namespace snug::bus {
namespace {

// The time between ticks.
constexpr absl::Duration kOnRequest = absl::Milliseconds(50);
constexpr absl::Duration kAfterChanges = absl::Milliseconds(500);
constexpr absl::Duration kAtRest = absl::Seconds(5);

// The most messages that the server may have yet to store.
constexpr uint64_t kWindow = 256;

// One message that NATS refuses would stop its whole kind. A name takes up to three times its
// length in a subject.
bool Fits(const ObjectKey& key, const std::string& object, const MalformedInput& malformed) {
  constexpr size_t kLongestName = 1000;
  if (key.name.size() <= kLongestName && object.size() <= kLargestObject) return true;
  malformed.Report(key.ToString().substr(0, kLongestName), Invalid("it is too large for the bus"));
  return false;
}

v1::StateMessage MessageOf(const Outbox::Change& change) {
  v1::StateMessage message;
  if (change.object) {
    message.mutable_entry()->set_namespace_(change.key.ns);
    message.mutable_entry()->set_name(change.key.name);
    message.mutable_entry()->set_object(*change.object);
  } else {
    message.mutable_tombstone()->set_namespace_(change.key.ns);
    message.mutable_tombstone()->set_name(change.key.name);
  }
  return message;
}

}  // namespace

struct Publisher::Epoch {
  uint64_t number = 0;
  uint64_t session = 0;
  uint64_t sent = 0;
  uint64_t ticks = 0;
  Instant last_tick;
  Instant next_tick;
};

struct Publisher::Batch {
  std::vector<Outbox::Change> changes;
  std::optional<v1::StateMessage> tick;
};

Publisher::Publisher(Connection& bus, Registry& registry, KindSubjects subjects,
                     EpochSource next_epoch)
    : bus_(bus),
      subjects_(std::move(subjects)),
      next_epoch_(std::move(next_epoch)),
      malformed_(registry, "bus"),
      epochs_(registry.Counter("snug_bus_epochs_total", "Epochs started.")
                  .Add({{"kind", subjects_.kind}})),
      published_(registry.Counter("snug_bus_published_total", "Changes of objects published.")
                     .Add({{"kind", subjects_.kind}})),
      objects_(registry.Gauge("snug_bus_objects", "Objects that this replica holds.")
                   .Add({{"kind", subjects_.kind}})) {}

void Publisher::Replace(std::map<ObjectKey, std::string> objects) {
  std::erase_if(objects,
                [&](const auto& each) { return !Fits(each.first, each.second, malformed_); });
  const MutexLock lock(mutex_);
  outbox_.Replace(std::move(objects));
  if (!std::exchange(listed_, true) || outbox_.HasUnsent()) wakeup_.Notify();
}

void Publisher::Update(const ObjectKey& key, const std::optional<std::string>& object) {
  const bool fits = !object || Fits(key, *object, malformed_);
  const MutexLock lock(mutex_);
  if (fits) {
    outbox_.Update(key, object);
  } else {
    outbox_.Update(key, std::nullopt);
  }
  if (outbox_.HasUnsent()) wakeup_.Notify();
}

std::optional<std::string> Publisher::Find(const ObjectKey& key) const {
  const MutexLock lock(mutex_);
  return outbox_.Find(key);
}

void Publisher::SetOutOfTouchSince(std::optional<Instant> since) {
  const MutexLock lock(mutex_);
  out_of_touch_since_ = since;
}

bool Publisher::IsAnnounced() const {
  const MutexLock lock(mutex_);
  return announced_;
}

void Publisher::Run(const std::stop_token& stop) {
  Backoff backoff(absl::Milliseconds(100), absl::Seconds(2));
  while (!stop.stop_requested()) {
    MutexLock lock(mutex_);
    announced_ = false;
    const bool listed = listed_;
    lock.Unlock();
    if (!listed || !bus_.Health().ok()) {
      wakeup_.WaitFor(absl::Milliseconds(100), stop);
      continue;
    }
    const Instant started = Instant::Now();
    const absl::Status why = RunEpoch(stop);
    if (stop.stop_requested()) break;
    log::Warning("starting a new epoch", {{"kind", subjects_.kind}, why});
    if (Instant::Now() - started > 2 * kAtRest) backoff.Reset();
    os::Sleep(backoff.Next(), stop);
  }
  objects_.Set(0);
}

absl::Status Publisher::RunEpoch(const std::stop_token& stop) {
  Epoch epoch{.session = bus_.Session()};
  SNUG_ASSIGN_OR_RETURN(const Subscription requests,
                        bus_.Subscribe(subjects_.TickRequests(), [this](absl::string_view payload) {
                          OnTickRequest(payload);
                        }));
  SNUG_ASSIGN_OR_RETURN(epoch.number, next_epoch_(stop));
  SNUG_RETURN_IF_ERROR(OpenStream(epoch.number));
  epochs_.Increment();
  const std::jthread cleaning(std::bind_front(&Publisher::DeleteStreamsBefore, this, epoch.number));

  do {
    if (bus_.Session() != epoch.session) return absl::UnavailableError("the bus was lost");
    SNUG_ASSIGN_OR_RETURN(Batch batch, NextBatch(epoch, Instant::Now()));
    for (const Outbox::Change& change : batch.changes) {
      SNUG_RETURN_IF_ERROR(Send(epoch, subjects_.Object(epoch.number, change.key),
                                MessageOf(change),
                                /*confirm=*/epoch.sent % kWindow == kWindow - 1));
      published_.Increment();
    }
    if (batch.tick) {
      // The view has aged while the changes were sent.
      v1::Tick& tick = *batch.tick->mutable_tick();
      tick.set_view_age_millis(tick.view_age_millis() +
                               absl::ToInt64Milliseconds(Instant::Now() - epoch.last_tick));
      SNUG_RETURN_IF_ERROR(
          Send(epoch, subjects_.Tick(epoch.number), *batch.tick, /*confirm=*/true));
      const MutexLock lock(mutex_);
      announced_ = true;
    }
  } while (wakeup_.WaitUntil(epoch.next_tick, stop));
  return absl::OkStatus();
}

absl::Status Publisher::OpenStream(uint64_t epoch) {
  SNUG_RETURN_IF_ERROR(bus_.CreateStream({.name = subjects_.Stream(epoch),
                                          .subjects = subjects_.AllOf(epoch),
                                          .keep_only_last_per_subject = true,
                                          .beside = OomStream(subjects_.instance)}));
  const MutexLock lock(mutex_);
  outbox_.Restart();
  return absl::OkStatus();
}

// Readers keep their own copy of an old epoch until they have caught up with this one. A stream on
// a server that is down does not answer, and goes with a later epoch if it is still there then.
void Publisher::DeleteStreamsBefore(uint64_t epoch, const std::stop_token& stop) {
  const absl::StatusOr<std::vector<std::string>> streams = bus_.StreamNames();
  absl::Status status = streams.status();
  for (const std::string& stream : streams.value_or(std::vector<std::string>())) {
    if (subjects_.EpochOf(stream).value_or(epoch) < epoch && !stop.stop_requested())
      status.Update(bus_.DeleteStream(stream));
  }
  if (!status.ok()) log::Warning("an old stream may be left", {{"kind", subjects_.kind}, status});
}

// Changes and digests are taken under one lock, so a tick describes exactly what precedes it.
absl::StatusOr<Publisher::Batch> Publisher::NextBatch(Epoch& epoch, Instant now) {
  const MutexLock lock(mutex_);
  if (damaged_epoch_ == epoch.number)
    return absl::DataLossError("a reader cannot match the digests");
  if (outbox_.IsLittered()) return absl::ResourceExhaustedError("the stream is full of tombstones");
  objects_.Set(static_cast<double>(outbox_.size()));

  Batch batch{.changes = outbox_.TakeUnsent()};
  if (!batch.changes.empty())
    epoch.next_tick = std::min(epoch.next_tick, epoch.last_tick + kAfterChanges);
  if (std::exchange(tick_requested_, false))
    epoch.next_tick = std::min(epoch.next_tick, epoch.last_tick + kOnRequest);
  if (now < epoch.next_tick) return batch;

  epoch.last_tick = now;
  epoch.next_tick = now + kAtRest;
  v1::Tick& tick = *batch.tick.emplace().mutable_tick();
  tick.set_epoch(epoch.number);
  tick.set_number(++epoch.ticks);
  tick.mutable_digests()->Add(outbox_.digests().begin(), outbox_.digests().end());
  tick.set_view_age_millis(absl::ToInt64Milliseconds(now - out_of_touch_since_.value_or(now)));
  return batch;
}

// Nobody else writes to this stream, so one sequence number confirms every message before it.
absl::Status Publisher::Send(Epoch& epoch, const std::string& subject,
                             const v1::StateMessage& message, bool confirm) {
  ++epoch.sent;
  if (!confirm) return bus_.Publish(subject, message.SerializeAsString());
  SNUG_ASSIGN_OR_RETURN(const uint64_t stored, bus_.Store(subject, message.SerializeAsString()));
  if (stored == epoch.sent) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("sent ", epoch.sent, " messages, but the stream has had ", stored));
}

void Publisher::OnTickRequest(absl::string_view payload) {
  v1::TickRequest request;
  if (!Decode(payload, request)) {
    malformed_.Report("a request for " + subjects_.kind, Invalid("not a TickRequest"));
    return;
  }
  const MutexLock lock(mutex_);
  tick_requested_ = true;
  if (request.damaged_epoch() != 0) damaged_epoch_ = request.damaged_epoch();
  wakeup_.Notify();
}

}  // namespace snug::bus
