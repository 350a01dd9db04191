#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "libs/base/object_key.h"
#include "libs/bus/partitions.h"
#include "snug/v1/bus.pb.h"

namespace snug::bus {

// A reader's copy of some partitions of one kind. No I/O.
class Store {
 public:
  // Null for an object that could not be decoded or is hidden, which still counts in the digest.
  using Object = std::shared_ptr<const google::protobuf::MessageLite>;

  explicit Store(Partitions partitions = {}) : partitions_(partitions) {}

  bool Covers(absl::string_view ns) const { return partitions_.test(PartitionOf(ns)); }
  void Put(const ObjectKey& key, uint64_t hash, Object object);
  void Erase(const ObjectKey& key);
  // Lets go of every other partition, and returns the keys that went.
  std::vector<ObjectKey> Narrow(Partitions keep);

  bool Matches(const v1::Tick& tick) const;
  std::vector<ObjectKey> KeysThatDiffer(const Store& other) const;

  Object Find(const ObjectKey& key) const;
  std::vector<Object> List(const std::string& ns) const;
  std::vector<Object> ListAll() const;
  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    uint64_t hash = 0;
    Object object;
  };

  Partitions partitions_;
  std::map<ObjectKey, Entry> entries_;
  Digests digests_{};
};

}  // namespace snug::bus
