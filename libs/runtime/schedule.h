#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "libs/base/backoff.h"
#include "libs/base/object_key.h"
#include "libs/base/time.h"

namespace snug::runtime {

// Among the keys that are due, those of an earlier priority are taken first.
enum class Priority : uint8_t {
  // A container suffers until the key has been reconciled.
  kUrgent,
  // The key continues a change that has begun, and should not wait for a backlog.
  kHigh,
  kNormal,
};

// Which key is due when. A key is in it once however often it is added, and is never handed out
// twice at the same time. No I/O.
class Schedule {
 public:
  // Keeps the earlier time if the key is already waiting.
  void Add(const ObjectKey& key, Instant due) { MoveUp(key, {.due = due}); }
  // Makes the key due now. It keeps the best priority that it was given until it is taken.
  void AddNow(const ObjectKey& key, Priority priority, Instant now) {
    MoveUp(key, {.priority = priority, .due = now});
  }
  // Within the best priority, the key that has been due longest. It is active until Finish or Fail.
  std::optional<ObjectKey> Take(Instant now);
  void Finish(const ObjectKey& key, Instant again);
  // Tries again after a delay that grows with each failure of this key.
  void Fail(const ObjectKey& key, Instant now);

  // Takes time in proportion to its result.
  size_t CountDue(Instant now) const;
  // Of the key that is taken next.
  Instant NextDue() const {
    return waiting_.empty() ? Instant::Never() : waiting_.begin()->first.due;
  }

 private:
  // Only a key of normal priority can be due in the future, so the due keys sort first.
  struct Place {
    Priority priority = Priority::kNormal;
    Instant due = Instant::Never();

    friend auto operator<=>(const Place&, const Place&) = default;
  };

  struct Entry {
    Place place;
    bool active = false;
    Backoff backoff{absl::Milliseconds(100), absl::Seconds(10)};
  };

  void MoveUp(const ObjectKey& key, Place place);
  void Release(const ObjectKey& key, Instant again);

  std::map<ObjectKey, Entry> entries_;
  std::set<std::pair<Place, ObjectKey>> waiting_;
};

}  // namespace snug::runtime
