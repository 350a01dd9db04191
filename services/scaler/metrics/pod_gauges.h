#pragma once

#include <map>
#include <optional>
#include <string>

#include "libs/base/mutex.h"
#include "libs/base/object_key.h"
#include "libs/planner/reason.h"
#include "libs/resources/resource_list.h"
#include "libs/telemetry/metrics.h"
#include "snug/v1/pod.pb.h"

namespace snug::scaler {

// What sleepers have given back to each node, and how many pods are starved. Thread-safe.
class PodGauges {
 public:
  explicit PodGauges(Registry& registry);

  // A null pod is gone.
  void Update(const ObjectKey& key, const v1::Pod* pod);

  void SetStarved(const ObjectKey& key, std::optional<planner::Reason> cause);

 private:
  struct Share {
    std::string node;
    ResourceList reclaimed;
  };

  struct Node {
    ResourceList reclaimed;
    int64_t pods = 0;
  };

  void Count(const Share& share, bool add) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Gauges& reclaimed_;
  prometheus::Gauge& starved_;
  Gauges& starved_by_;
  Mutex mutex_;
  std::map<ObjectKey, Share> shares_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Node> nodes_ ABSL_GUARDED_BY(mutex_);
  std::map<ObjectKey, planner::Reason> causes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
