#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "integration-tests/faults/api.h"
#include "libs/base/mutex.h"
#include "libs/http/server.h"

namespace snug::test {

// Judges every eviction against the restart budget of an EvictedWorkload. It is an admission
// webhook that allows them all, because a watch misses events when the API server restarts.
class EvictionChecker {
 public:
  // `report` gets what must never happen, on another thread.
  EvictionChecker(TestCluster& cluster, std::function<void(std::string harm)> report);

  // What is missing until every pod has been evicted, and is back with the advised size.
  std::vector<std::string> Due(const ObjectKey& workload) const;
  size_t Evictions() const;

 private:
  http::Reply Review(const http::Incoming& incoming);
  void Judge(const ObjectKey& evicted);
  void WatchRecords(kube::Client& client, const std::stop_token& stop);
  void RememberPermits(const ObjectKey& record, const std::optional<std::string>& object);

  const Api api_;
  const std::function<void(std::string)> report_;

  mutable Mutex mutex_;
  // The UIDs of the evicted pods, by workload.
  std::map<ObjectKey, std::set<std::string>> evicted_ ABSL_GUARDED_BY(mutex_);
  // A record may be deleted while an eviction that it permits is on its way.
  std::set<std::string> ever_permitted_ ABSL_GUARDED_BY(mutex_);

  std::jthread watching_;
  std::unique_ptr<http::Server> webhook_;
};

}  // namespace snug::test
