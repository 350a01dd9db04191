#include "libs/bus/mirror.h"

#include <algorithm>

#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/telemetry/log.h"

namespace snug::bus {

UntypedMirror::UntypedMirror(Connection& bus, Registry& registry, KindSubjects subjects,
                             Schema schema, Visibility is_visible, os::Wakeup& driver)
    : bus_(bus),
      subjects_(std::move(subjects)),
      schema_(std::move(schema)),
      is_visible_(std::move(is_visible)),
      driver_(driver),
      malformed_(registry, "bus"),
      replays_(
          registry.Counter("snug_bus_replays_total", "Replays of a stream, the first included.")
              .Add({{"kind", kind()}})),
      in_sync_(registry
                   .Gauge("snug_bus_in_sync",
                          "1 while this replica's copy matches the watcher's fresh one.")
                   .Add({{"kind", kind()}})),
      lag_(
          registry.Gauge("snug_bus_lag_seconds", "Time since that copy was last known to be right.")
              .Add({{"kind", kind()}})),
      objects_(registry.Gauge("snug_bus_objects", "Objects that this replica holds.")
                   .Add({{"kind", kind()}})) {}

std::vector<UntypedMirror::Object> UntypedMirror::Read(Query query) const {
  struct Pending {
    size_t index;
    uint64_t hash;
    ObjectKey key;
    std::string bytes;
  };
  std::vector<Object> objects;
  std::vector<Pending> pending;
  MutexLock lock(mutex_);
  query(store_.objects(), [&](const PackedMap::Entry& entry) {
    mutex_.AssertHeld();
    if (const Decoded& recent = SlotOf(entry.hash); recent.object && recent.hash == entry.hash)
      return objects.push_back(recent.object);
    ObjectKey key = entry.key();
    if (!is_visible_(kind(), key.ns)) return;
    pending.push_back({objects.size(), entry.hash, std::move(key), entry.Unpack()});
    objects.emplace_back();
  });
  lock.Unlock();

  for (const Pending& each : pending) {
    Object object = DecodeInArena(*schema_.prototype, each.bytes);
    if (!object) {
      ReportUndecodable(each.key);
      continue;
    }
    objects[each.index] = object;
    // Freed after the lock is released.
    Decoded replaced{.hash = each.hash, .object = std::move(object)};
    const MutexLock again(mutex_);
    std::swap(SlotOf(each.hash), replaced);
  }
  std::erase(objects, nullptr);
  return objects;
}

std::vector<ObjectKey> UntypedMirror::Keys(Query query) const {
  std::vector<ObjectKey> keys;
  const MutexLock lock(mutex_);
  query(store_.objects(), [&](const PackedMap::Entry& entry) {
    if (ObjectKey key = entry.key(); is_visible_(kind(), key.ns)) keys.push_back(std::move(key));
  });
  return keys;
}

bool UntypedMirror::InSync() const {
  const MutexLock lock(mutex_);
  return !notifying_ && follower_.InSync(Instant::Now());
}

bool UntypedMirror::EverSynced() const {
  const MutexLock lock(mutex_);
  return ever_synced_;
}

bool UntypedMirror::Covers(const std::string& ns) const {
  const MutexLock lock(mutex_);
  return store_.Covers(ns);
}

void UntypedMirror::SetPartitions(Partitions partitions) {
  if (covers_cluster_) partitions.set();
  MutexLock lock(mutex_);
  if ((partitions & ~partitions_).any()) follower_.Abandon();
  partitions_ = partitions;
  if (replaying_) replaying_->Narrow(partitions);
  const Changes gone = store_.Narrow(partitions);
  lock.Unlock();
  Notify(gone);
}

void UntypedMirror::Notify(const Changes& changes) const {
  for (const OnChange& listener : listeners_) std::ranges::for_each(changes.keys, listener);
  for (const OnChange& listener : link_listeners_) std::ranges::for_each(changes.links, listener);
}

void UntypedMirror::Step(std::optional<Instant> pinged) {
  if (!announcements_) {
    absl::StatusOr<Subscription> subscription =
        bus_.Subscribe(subjects_.TicksOfAnyEpoch(),
                       [this](absl::string_view payload) { OnAnnouncement(payload); });
    if (subscription.ok()) announcements_ = *std::move(subscription);
  }
  const uint64_t session = bus_.Session();
  const bool lost_bus = std::exchange(session_, session) != session || !bus_.Health().ok();
  const bool has_backlog = consumer_ && consumer_->HasBacklog();
  const uint64_t announced = announcements_ ? announcements_->Arrived() : 0;

  MutexLock lock(mutex_);
  if (pinged) backlog_.NotePing(*pinged, announced);
  if (lost_bus) follower_.Abandon();
  const Instant now = Instant::Now();
  if (has_backlog) follower_.NoteProgress(now);
  in_sync_.Set(follower_.InSync(now) ? 1 : 0);
  lag_.Set(absl::ToDoubleSeconds(follower_.Lag(now)));
  objects_.Set(static_cast<double>(store_.objects().size()));
  const Follower::Action action = follower_.Next(now);
  if (action.replay_epoch != 0) {
    replaying_.emplace(partitions_);
    ++replay_number_;
  }
  const uint64_t replay_number = replay_number_;
  lock.Unlock();

  if (action.replay_epoch != 0) Replay(action.replay_epoch, replay_number);
  if (action.request_tick) {
    v1::TickRequest request;
    request.set_damaged_epoch(action.damaged_epoch);
    bus_.Publish(subjects_.TickRequests(), request.SerializeAsString())
        .IgnoreError();  // Asked again next step.
  }
}

void UntypedMirror::Close() {
  announcements_.reset();
  consumer_.reset();
}

void UntypedMirror::Replay(uint64_t epoch, uint64_t replay_number) {
  consumer_.reset();
  replays_.Increment();
  absl::StatusOr<Subscription> consumer = bus_.Replay(
      subjects_.Stream(epoch),
      [this, replay_number](absl::string_view payload) { OnMessage(replay_number, payload); });
  if (consumer.ok()) {
    consumer_ = *std::move(consumer);
  } else {
    log::Warning("a replay failed", {{"kind", kind()}, consumer.status()});
  }
}

void UntypedMirror::OnAnnouncement(absl::string_view payload) {
  v1::StateMessage message;
  const bool is_tick = Decode(payload, message) && message.tick().epoch() != 0;
  if (!is_tick) malformed_.Report("a tick of " + kind(), Invalid("not a Tick"));
  const MutexLock lock(mutex_);
  if (is_tick && follower_.Hear(message.tick(), backlog_.published_after(), Instant::Now()))
    driver_.Notify();
  backlog_.NoteHandled();
}

void UntypedMirror::OnMessage(uint64_t replay_number, absl::string_view payload) {
  v1::StateMessage message;
  if (!Decode(payload, message)) {
    malformed_.Report("a message of " + kind(), Invalid("not a StateMessage"));
    return;
  }
  MutexLock lock(mutex_);
  // The last deliveries of a consumer that is being replaced.
  if (replay_number != replay_number_) return;
  const Changes changed = Apply(message);
  notifying_ = message.has_tick() && !changed.keys.empty();
  lock.Unlock();

  Notify(changed);
  lock.Lock();
  notifying_ = false;
}

// Returns what readers now see differently.
Changes UntypedMirror::Apply(const v1::StateMessage& message) {
  follower_.NoteProgress(Instant::Now());
  Store& store = replaying_ ? *replaying_ : store_;
  if (message.has_tick()) {
    const v1::Tick& tick = message.tick();
    if (!follower_.ReadTick(tick, store.Matches(tick), backlog_.published_after()) || !replaying_)
      return {};
    Changes changed = store.DifferenceTo(store_);
    store_ = std::move(store);
    replaying_.reset();
    ever_synced_ = true;
    driver_.Notify();
    return changed;
  }

  Changes changed;
  if (const v1::Entry& entry = message.entry();
      message.has_entry() && store.Covers(entry.namespace_())) {
    const ObjectKey key{.ns = entry.namespace_(), .name = entry.name()};
    const std::optional<absl::string_view> link = TextAt(entry.object(), schema_.link_path);
    if (!link) ReportUndecodable(key);
    // It counts in the digest all the same.
    changed = store.Put(key, entry.object(), link.value_or(""));
  } else if (message.has_tombstone()) {
    changed =
        store.Erase({.ns = message.tombstone().namespace_(), .name = message.tombstone().name()});
  }
  return replaying_ ? Changes() : std::move(changed);
}

void UntypedMirror::ReportUndecodable(const ObjectKey& key) const {
  malformed_.Report(absl::StrCat(kind(), " ", key.ToString()),
                    Invalid("not a ", schema_.prototype->GetTypeName()));
}

}  // namespace snug::bus
