#include "libs/bus/store.h"

#include <utility>

namespace snug::bus {

void Store::Put(const ObjectKey& key, uint64_t hash, Object object) {
  Entry& entry = entries_[key];
  digests_.at(PartitionOf(key.ns)) += hash - entry.hash;
  entry = {.hash = hash, .object = std::move(object)};
}

void Store::Erase(const ObjectKey& key) {
  if (const auto node = entries_.extract(key))
    digests_.at(PartitionOf(key.ns)) -= node.mapped().hash;
}

std::vector<ObjectKey> Store::Narrow(Partitions keep) {
  partitions_ &= keep;
  std::vector<ObjectKey> gone;
  for (const auto& [key, entry] : entries_) {
    if (!Covers(key.ns)) gone.push_back(key);
  }
  for (const ObjectKey& key : gone) Erase(key);
  return gone;
}

bool Store::Matches(const v1::Tick& tick) const {
  if (std::cmp_not_equal(tick.digests_size(), kPartitionCount)) return false;
  for (size_t partition = 0; partition < kPartitionCount; ++partition) {
    if (partitions_.test(partition) &&
        digests_.at(partition) != tick.digests(static_cast<int>(partition))) {
      return false;
    }
  }
  return true;
}

std::vector<ObjectKey> Store::KeysThatDiffer(const Store& other) const {
  std::vector<ObjectKey> keys;
  for (const auto& [key, entry] : entries_) {
    const auto theirs = other.entries_.find(key);
    if (theirs == other.entries_.end() || theirs->second.hash != entry.hash) keys.push_back(key);
  }
  for (const auto& [key, entry] : other.entries_) {
    if (!entries_.contains(key)) keys.push_back(key);
  }
  return keys;
}

Store::Object Store::Find(const ObjectKey& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : found->second.object;
}

std::vector<Store::Object> Store::List(const std::string& ns) const {
  std::vector<Object> objects;
  for (auto at = entries_.lower_bound({.ns = ns}); at != entries_.end() && at->first.ns == ns;
       ++at) {
    if (at->second.object) objects.push_back(at->second.object);
  }
  return objects;
}

std::vector<Store::Object> Store::ListAll() const {
  std::vector<Object> objects;
  for (const auto& [key, entry] : entries_) {
    if (entry.object) objects.push_back(entry.object);
  }
  return objects;
}

}  // namespace snug::bus
