#include "libs/bus/outbox.h"

#include <algorithm>
#include <utility>

#include "libs/base/hash.h"

namespace snug::bus {

void Outbox::Update(const ObjectKey& key, std::optional<std::string> object) {
  const auto old = objects_.find(key);
  const bool existed = old != objects_.end();
  if (existed ? object == old->second : !object) return;

  unsent_.insert(key);
  uint64_t& digest = digests_.at(PartitionOf(key.ns));
  if (existed) digest -= StableHash(old->second);
  if (object) {
    digest += StableHash(*object);
    objects_[key] = *std::move(object);
  } else {
    objects_.erase(old);
  }
}

void Outbox::Replace(std::map<ObjectKey, std::string> objects) {
  std::vector<ObjectKey> gone;
  for (const auto& [key, object] : objects_) {
    if (!objects.contains(key)) gone.push_back(key);
  }
  for (const ObjectKey& key : gone) Update(key, std::nullopt);
  for (auto& [key, object] : objects) Update(key, std::move(object));
}

void Outbox::Restart() {
  unsent_.clear();
  for (const auto& [key, object] : objects_) unsent_.insert(unsent_.end(), key);
  tombstones_ = 0;
}

std::vector<Outbox::Change> Outbox::TakeUnsent() {
  std::vector<Change> changes;
  for (const ObjectKey& key : std::exchange(unsent_, {})) {
    Change& change = changes.emplace_back(Change{.key = key});
    if (const auto live = objects_.find(key); live != objects_.end()) {
      change.object = live->second;
    } else {
      ++tombstones_;
    }
  }
  return changes;
}

bool Outbox::IsLittered() const {
  constexpr size_t kAlwaysTolerated = 10'000;
  return tombstones_ > std::max(kAlwaysTolerated, objects_.size());
}

}  // namespace snug::bus
