#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/bus/packed_map.h"

namespace snug::bus {

// The watcher's copy of one kind, and which objects the stream has yet to hear of. An object that
// changes twice before it is taken is sent once. No I/O.
class Outbox {
 public:
  struct Change {
    ObjectKey key;
    std::optional<std::string> object;  // No value is a tombstone.
  };

  void Update(const ObjectKey& key, const std::optional<std::string>& object);
  // Also removes what is not in `objects`.
  void Replace(std::map<ObjectKey, std::string> objects);

  // For a new, empty stream: every object is unsent, and no tombstone is.
  void Restart();
  std::vector<Change> TakeUnsent();

  std::optional<std::string> Find(const ObjectKey& key) const;
  bool HasUnsent() const { return !unsent_.empty(); }
  // Whether the stream holds so many tombstones that a new one would be worth its replay.
  bool IsLittered() const;
  // Of every object, sent or not.
  const Digests& digests() const { return objects_.digests(); }
  size_t size() const { return objects_.size(); }

 private:
  PackedMap objects_;
  std::set<ObjectKey> unsent_;
  size_t tombstones_ = 0;
};

}  // namespace snug::bus
