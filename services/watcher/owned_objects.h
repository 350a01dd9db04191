#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/workloads/custom_reader.h"

namespace snug::watcher {

// Knows which objects of custom kinds control a pod or a built-in workload. Thread-safe.
class OwnedObjects {
 public:
  // Whether it must be told of that kind's objects.
  static bool Follows(const apis::Kind& kind);

  // The objects are encoded as for the bus. No value means that the object is gone.
  void Replace(const apis::Kind& kind, const std::map<ObjectKey, std::string>& objects);
  void Update(const apis::Kind& kind, const ObjectKey& key,
              const std::optional<std::string>& object);

  // Nothing before each kind has been listed.
  std::optional<std::vector<workloads::CustomReference>> Owners() const;
  // The listener, which may be null, is called under a lock whenever that changes.
  void OnChange(std::function<void()> listener);

 private:
  struct Owner {
    workloads::CustomReference reference;
    int64_t owned = 0;
  };
  // The key of each object's owner.
  using Owned = std::map<ObjectKey, ObjectKey>;

  // Both return whether the owners have changed.
  bool Add(const workloads::CustomReference& owner) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool Remove(const ObjectKey& owner) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  std::map<ObjectKey, Owner> owners_ ABSL_GUARDED_BY(mutex_);
  // By the ID of their kind, once that has been listed.
  std::map<std::string, Owned> owned_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> listener_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
