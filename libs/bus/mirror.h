#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/bus/backlog.h"
#include "libs/bus/connection.h"
#include "libs/bus/follower.h"
#include "libs/bus/store.h"
#include "libs/bus/subjects.h"
#include "libs/os/wakeup.h"
#include "libs/telemetry/metrics.h"

namespace snug::bus {

// Called, with no lock held, after an object has appeared, changed or gone. It must not block.
using OnChange = std::function<void(const ObjectKey&)>;

// What a mirror must know of its kind's message.
struct Schema {
  const google::protobuf::MessageLite* prototype;
  std::vector<int> link_path;
};

// Whether the service is to see a kind's objects in a namespace at all.
using Visibility = std::function<bool(const std::string& kind, const std::string& ns)>;

// Follows the stream of one kind. A replay goes into a new store, which takes the place of the old
// once it matches a tick, so readers never see half of one. Objects are decoded when they are read,
// as a decoded pod takes twenty times the memory. Thread-safe; Mirrors drives it.
class UntypedMirror {
 public:
  using Object = std::shared_ptr<const google::protobuf::MessageLite>;
  // Calls the function for the entries that are wanted.
  using Query = absl::FunctionRef<void(const PackedMap&, PackedMap::Visit)>;

  UntypedMirror(Connection& bus, Registry& registry, KindSubjects subjects, Schema schema,
                Visibility is_visible, os::Wakeup& driver);

  // These only before the first partitions are set.
  void AddListener(OnChange on_change) { listeners_.push_back(std::move(on_change)); }
  void AddLinkListener(OnChange on_change) { link_listeners_.push_back(std::move(on_change)); }
  void CoverCluster() { covers_cluster_ = true; }

  // Both leave out what is hidden. The first also leaves out what cannot be decoded.
  std::vector<Object> Read(Query query) const;
  std::vector<ObjectKey> Keys(Query query) const;

  bool InSync() const;
  bool EverSynced() const;
  bool Covers(const std::string& ns) const;
  const std::string& kind() const { return subjects_.kind; }

  void SetPartitions(Partitions partitions);

  // For the driver's thread only. `pinged` is when it sent the ping that has just been answered.
  void Step(std::optional<Instant> pinged);
  void Close();

 private:
  struct Decoded {
    uint64_t hash = 0;
    Object object;
  };

  void Replay(uint64_t epoch, uint64_t replay_number);
  void Notify(const Changes& changes) const;
  void OnAnnouncement(absl::string_view payload);
  void OnMessage(uint64_t replay_number, absl::string_view payload);
  Changes Apply(const v1::StateMessage& message) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ReportUndecodable(const ObjectKey& key) const;
  Decoded& SlotOf(uint64_t hash) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return recent_.at(hash % recent_.size());
  }

  Connection& bus_;
  const KindSubjects subjects_;
  const Schema schema_;
  const Visibility is_visible_;
  std::vector<OnChange> listeners_;
  std::vector<OnChange> link_listeners_;
  bool covers_cluster_ = false;
  os::Wakeup& driver_;
  const MalformedInput malformed_;
  prometheus::Counter& replays_;
  prometheus::Gauge& in_sync_;
  prometheus::Gauge& lag_;
  prometheus::Gauge& objects_;

  mutable Mutex mutex_;
  Follower follower_ ABSL_GUARDED_BY(mutex_);
  // Of the announcements.
  Backlog backlog_ ABSL_GUARDED_BY(mutex_);
  Partitions partitions_ ABSL_GUARDED_BY(mutex_);
  Store store_ ABSL_GUARDED_BY(mutex_);
  // One pass reads the same few objects many times. Found by content, they are never out of date.
  mutable std::array<Decoded, 32> recent_ ABSL_GUARDED_BY(mutex_);
  std::optional<Store> replaying_ ABSL_GUARDED_BY(mutex_);
  uint64_t replay_number_ ABSL_GUARDED_BY(mutex_) = 0;
  bool ever_synced_ ABSL_GUARDED_BY(mutex_) = false;
  // The listener has yet to hear of all that a replay changed.
  bool notifying_ ABSL_GUARDED_BY(mutex_) = false;

  // Only the driver's thread uses these.
  uint64_t session_ = 0;
  std::optional<Subscription> announcements_;
  std::optional<Subscription> consumer_;
};

// A read-only handle to the mirrored objects of one kind.
template <typename T>
class Mirror {
 public:
  using Pointer = std::shared_ptr<const T>;

  explicit Mirror(const UntypedMirror& mirror) : mirror_(&mirror) {}

  // Null if there is none.
  Pointer Find(const ObjectKey& key) const {
    std::vector<Pointer> found = Read([&](const PackedMap& objects, PackedMap::Visit visit) {
      if (const std::optional<PackedMap::Entry> entry = objects.Find(key)) visit(*entry);
    });
    return found.empty() ? nullptr : std::move(found.front());
  }

  // In order of namespace and name.
  std::vector<Pointer> List(const std::string& ns) const { return Read(In(ns)); }
  std::vector<Pointer> ListAll() const { return Read(std::mem_fn(&PackedMap::ForEach)); }
  // For a pass over many objects, of which few should be decoded at a time.
  std::vector<ObjectKey> Keys(const std::string& ns) const { return mirror_->Keys(In(ns)); }
  std::vector<ObjectKey> AllKeys() const { return mirror_->Keys(std::mem_fn(&PackedMap::ForEach)); }
  std::vector<ObjectKey> KeysLinkedTo(const std::string& ns, const Links& links) const {
    return mirror_->Keys([&](const PackedMap& objects, PackedMap::Visit visit) {
      objects.ForEachLinked(ns, links, visit);
    });
  }

 private:
  static auto In(const std::string& ns) {
    return
        [&ns](const PackedMap& objects, PackedMap::Visit visit) { objects.ForEachIn(ns, visit); };
  }

  std::vector<Pointer> Read(UntypedMirror::Query query) const {
    std::vector<Pointer> objects;
    for (UntypedMirror::Object& object : mirror_->Read(query))
      objects.push_back(std::static_pointer_cast<const T>(std::move(object)));
    return objects;
  }

  const UntypedMirror* mirror_;
};

}  // namespace snug::bus
