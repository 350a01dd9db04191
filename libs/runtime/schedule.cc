#include "libs/runtime/schedule.h"

#include <algorithm>
#include <tuple>

namespace snug::runtime {

Schedule::Turn Schedule::TurnOf(const std::string& ns, const Line& line) {
  return {.priority = line.waiting.begin()->first.priority,
          .since = std::max(line.Due(), line.served_at),
          .served_as = line.served_as,
          .ns = ns};
}

template <typename Edit>
void Schedule::EditLine(const std::string& ns, const Edit& edit) {
  Line& line = lines_[ns];
  if (!line.waiting.empty()) turns_.erase(TurnOf(ns, line));
  edit(line);
  if (!line.waiting.empty()) turns_.insert(TurnOf(ns, line));
  if (line.entries.empty()) lines_.erase(ns);
}

const Schedule::Turn* Schedule::FirstFrom(Priority priority) const {
  for (auto at = turns_.lower_bound({.priority = priority}); at != turns_.end(); ++at) {
    if (active_ < kWorkersPerQueue / 2 || lines_.at(at->ns).active == 0) return &*at;
  }
  return nullptr;
}

void Schedule::MoveUp(const ObjectKey& key, Place place) {
  if (place == Place()) return;
  EditLine(key.ns, [&](Line& line) {
    Entry& entry = line.entries[key.name];
    if (place >= entry.place) return;
    line.waiting.erase({entry.place, key.name});
    entry.place = place;
    if (!entry.active) line.waiting.emplace(place, key.name);
  });
}

std::optional<ObjectKey> Schedule::Take(Instant now) {
  const Turn* const best = FirstFrom(Priority::kUrgent);
  if (best == nullptr || lines_.at(best->ns).Due() > now) return std::nullopt;
  const Turn* longest = best;
  for (const Priority priority : {Priority::kHigh, Priority::kNormal}) {
    const Turn* other = FirstFrom(priority);
    if (other != nullptr && lines_.at(other->ns).Due() <= now &&
        std::tie(other->since, other->served_as) < std::tie(longest->since, longest->served_as))
      longest = other;
  }
  // Or one namespace's endless urgent keys would starve all the others.
  ObjectKey key{.ns = (overtook_ ? longest : best)->ns};
  overtook_ = !overtook_ && longest != best;

  EditLine(key.ns, [&](Line& line) {
    key.name = std::move(line.waiting.extract(line.waiting.begin()).value().second);
    Entry& entry = line.entries.at(key.name);
    entry.place = Place();
    entry.active = true;
    ++line.active;
    line.served_at = now;
    line.served_as = ++served_;
  });
  ++active_;
  return key;
}

void Schedule::Finish(const ObjectKey& key, Instant again) {
  lines_.at(key.ns).entries.at(key.name).backoff.Reset();
  Release(key, again);
}

void Schedule::Fail(const ObjectKey& key, Instant now) {
  Release(key, now + lines_.at(key.ns).entries.at(key.name).backoff.Next());
}

bool Schedule::HasDue(Instant now) const {
  return !turns_.empty() && lines_.at(turns_.begin()->ns).Due() <= now;
}

size_t Schedule::CountDue(Instant now) const {
  size_t count = 0;
  for (const Turn& turn : turns_) {
    const Line& line = lines_.at(turn.ns);
    if (line.Due() > now) break;
    const auto later =
        std::ranges::find_if(line.waiting, [&](const auto& each) { return each.first.due > now; });
    count += static_cast<size_t>(std::distance(line.waiting.begin(), later));
  }
  return count;
}

Instant Schedule::NextDue() const {
  const Turn* const next = FirstFrom(Priority::kUrgent);
  return next == nullptr ? Instant::Never() : lines_.at(next->ns).Due();
}

void Schedule::Release(const ObjectKey& key, Instant again) {
  --active_;
  EditLine(key.ns, [&](Line& line) {
    --line.active;
    Entry& entry = line.entries.at(key.name);
    entry.active = false;
    entry.place = std::min(entry.place, Place{.due = again});
    if (entry.place.due == Instant::Never()) {
      line.entries.erase(key.name);
    } else {
      line.waiting.emplace(entry.place, key.name);
    }
  });
}

}  // namespace snug::runtime
