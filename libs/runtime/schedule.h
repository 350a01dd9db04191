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

// For each queue. They mostly wait for a server.
inline constexpr size_t kWorkersPerQueue = 8;

// Which key is due when. A key is in it once however often it is added, and is never handed out
// twice at the same time. No I/O.
//
// Namespaces take turns, so a backlog in one costs another no more than a pass. Half of the workers
// are kept for namespaces that have none, so slow passes in one cost another nothing.
class Schedule {
 public:
  // Keeps the earlier time if the key is already waiting.
  void Add(const ObjectKey& key, Instant due) { MoveUp(key, {.due = due}); }
  // Makes the key due now. It keeps the best priority that it was given until it is taken.
  void AddNow(const ObjectKey& key, Priority priority, Instant now) {
    MoveUp(key, {.priority = priority, .due = now});
  }
  // Within the namespace whose turn it is and its best priority, the key that has been due longest.
  // It is active until Finish or Fail.
  std::optional<ObjectKey> Take(Instant now);
  void Finish(const ObjectKey& key, Instant again);
  // Tries again after a delay that grows with each failure of this key.
  void Fail(const ObjectKey& key, Instant now);

  // Both also count the keys that wait for a worker of their own namespace.
  bool HasDue(Instant now) const;
  // Takes time in proportion to its result.
  size_t CountDue(Instant now) const;
  // When Take will next give a key, unless one is added or finished.
  Instant NextDue() const;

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

  // The keys of one namespace, by name.
  struct Line {
    std::map<std::string, Entry> entries;
    std::set<std::pair<Place, std::string>> waiting;
    size_t active = 0;
    // Of its latest turn. The number orders turns that had the same time.
    Instant served_at;
    uint64_t served_as = 0;

    Instant Due() const { return waiting.begin()->first.due; }
  };

  // Where a namespace with waiting keys stands among the others.
  struct Turn {
    Priority priority = Priority::kNormal;
    // Since when it has had a due key and no turn.
    Instant since;
    uint64_t served_as = 0;
    std::string ns;

    friend auto operator<=>(const Turn&, const Turn&) = default;
  };

  static Turn TurnOf(const std::string& ns, const Line& line);
  // Keeps `turns_` true of the line while `edit` changes it.
  template <typename Edit>
  void EditLine(const std::string& ns, const Edit& edit);
  // The first namespace of that priority or a later one that may have a worker. Null if none may.
  const Turn* FirstFrom(Priority priority) const;
  void MoveUp(const ObjectKey& key, Place place);
  void Release(const ObjectKey& key, Instant again);

  std::map<std::string, Line> lines_;
  std::set<Turn> turns_;
  size_t active_ = 0;
  uint64_t served_ = 0;
  // The latest key went by its priority ahead of a namespace that had waited longer.
  bool overtook_ = false;
};

}  // namespace snug::runtime
