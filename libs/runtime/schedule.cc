#include "libs/runtime/schedule.h"

#include <algorithm>

namespace snug::runtime {

void Schedule::MoveUp(const ObjectKey& key, Place place) {
  Entry& entry = entries_[key];
  if (place >= entry.place) return;
  waiting_.erase({entry.place, key});
  entry.place = place;
  if (!entry.active) waiting_.emplace(place, key);
}

std::optional<ObjectKey> Schedule::Take(Instant now) {
  if (NextDue() > now) return std::nullopt;
  ObjectKey key = std::move(waiting_.extract(waiting_.begin()).value().second);
  Entry& entry = entries_.at(key);
  entry.place = Place();
  entry.active = true;
  return key;
}

void Schedule::Finish(const ObjectKey& key, Instant again) {
  entries_.at(key).backoff.Reset();
  Release(key, again);
}

void Schedule::Fail(const ObjectKey& key, Instant now) {
  Release(key, now + entries_.at(key).backoff.Next());
}

size_t Schedule::CountDue(Instant now) const {
  const auto later =
      std::ranges::find_if(waiting_, [&](const auto& entry) { return entry.first.due > now; });
  return static_cast<size_t>(std::distance(waiting_.begin(), later));
}

void Schedule::Release(const ObjectKey& key, Instant again) {
  Entry& entry = entries_.at(key);
  entry.active = false;
  entry.place = std::min(entry.place, Place{.due = again});
  if (entry.place.due == Instant::Never()) {
    entries_.erase(key);
  } else {
    waiting_.emplace(entry.place, key);
  }
}

}  // namespace snug::runtime
