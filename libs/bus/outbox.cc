#include "libs/bus/outbox.h"

#include <algorithm>

namespace snug::bus {

void Outbox::Update(const ObjectKey& key, const std::optional<std::string>& object) {
  if (object ? objects_.Put(key, *object) : objects_.Erase(key)) unsent_.insert(key);
}

void Outbox::Replace(std::map<ObjectKey, std::string> objects) {
  std::vector<ObjectKey> gone;
  objects_.ForEach([&](const PackedMap::Entry& entry) {
    if (!objects.contains(entry.key())) gone.push_back(entry.key());
  });
  for (const ObjectKey& key : gone) Update(key, std::nullopt);
  // One by one, so that the packed objects take the place of these.
  while (!objects.empty()) {
    auto object = objects.extract(objects.begin());
    Update(object.key(), std::move(object.mapped()));
  }
}

void Outbox::Restart() {
  unsent_.clear();
  objects_.ForEach(
      [this](const PackedMap::Entry& entry) { unsent_.insert(unsent_.end(), entry.key()); });
  tombstones_ = 0;
}

std::vector<Outbox::Change> Outbox::TakeUnsent() {
  std::vector<Change> changes;
  while (!unsent_.empty()) {
    Change& change =
        changes.emplace_back(Change{.key = std::move(unsent_.extract(unsent_.begin()).value())});
    change.object = Find(change.key);
    if (!change.object) ++tombstones_;
  }
  return changes;
}

std::optional<std::string> Outbox::Find(const ObjectKey& key) const {
  const std::optional<PackedMap::Entry> live = objects_.Find(key);
  return live ? std::optional(live->Unpack()) : std::nullopt;
}

bool Outbox::IsLittered() const {
  constexpr size_t kAlwaysTolerated = 10'000;
  return tombstones_ > std::max(kAlwaysTolerated, objects_.size());
}

}  // namespace snug::bus
