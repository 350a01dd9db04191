#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include <absl/status/status.h>
#include <nlohmann/json.hpp>

#include "libs/apis/kinds.h"
#include "libs/base/clock.h"
#include "libs/base/json.h"

namespace snug::kube {

// Objects in memory, with the UIDs, versions and conflicts that an API server gives them. It is for
// a test or a simulation. Not thread-safe.
class ObjectStore {
 public:
  // The object is absent if it has been erased.
  using Watcher = std::function<void(const ObjectKey& key, Json object)>;

  explicit ObjectStore(const Clock& clock) : clock_(clock) {}

  // The kind's one watcher hears of the objects that there are, and then of each change.
  void Watch(const apis::Kind& kind, Watcher watcher);
  void StopWatching();
  // Tells of the changes so far. As in a cluster, a writer does not see its own write at once.
  void Deliver();

  // It rises with each object that is created or changed.
  int64_t version() const { return version_; }
  // Absent if there is no such object.
  JsonDocument Fetch(const std::string& path) const;
  // It must exist.
  const nlohmann::json& At(const apis::Kind& kind, const ObjectKey& key) const;
  // Fails unless the object exists, with the UID and version that `metadata` may name.
  absl::Status Check(const apis::Kind& kind, const ObjectKey& key,
                     const nlohmann::json& metadata) const;

  // Fails if the name in its metadata is taken.
  absl::Status Create(const apis::Kind& kind, const std::string& ns, nlohmann::json object);
  // Applies a merge patch, if its metadata passes Check.
  absl::Status Merge(const apis::Kind& kind, const ObjectKey& key, const nlohmann::json& patch);

  // These check nothing. The first makes a new object, whatever was there.
  void Insert(const apis::Kind& kind, const ObjectKey& key, nlohmann::json object);
  void Replace(const apis::Kind& kind, const ObjectKey& key, nlohmann::json object);
  void Erase(const apis::Kind& kind, const ObjectKey& key);

 private:
  // An empty text stands for an object that has been erased.
  void Queue(const apis::Kind& kind, const ObjectKey& key, std::string text);
  void NoteChange(const apis::Kind& kind, const ObjectKey& key, nlohmann::json& object);

  const Clock& clock_;
  // By path.
  std::map<std::string, nlohmann::json> objects_;
  int64_t version_ = 0;
  std::map<std::string, Watcher> watchers_;
  std::deque<std::function<void()>> undelivered_;
};

}  // namespace snug::kube
