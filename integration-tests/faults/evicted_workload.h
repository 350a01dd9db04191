#pragma once

#include <atomic>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "integration-tests/faults/api.h"
#include "libs/base/mutex.h"

namespace snug::test {

// A Deployment whose pods can follow their advice only by being evicted. A replacement takes half a
// second to start, so that evictions beyond the budget would leave too many pods down.
class EvictedWorkload {
 public:
  // Its namespaces begin with this.
  static constexpr const char* kPrefix = "evicted-";
  static constexpr int kReplicas = 4;
  // By the scaler's default tolerance of one half.
  static constexpr int kMostDown = 2;
  static constexpr const char* kAdvised = "200m/512Mi";

  explicit EvictedWorkload(kube::Client& client);

  // Takes the place of the earlier one. Returns once its pods run and have been advised to grow.
  void Begin(const ObjectKey& next);
  // Brings the advice back, if a fault has deleted it.
  void RestoreAdvice() const;
  // A replacement that a failing mutator did not size rightly stops the evictions for an hour. This
  // ends that hour, but only if there is such a pod.
  void LiftRightfulStop() const;

  // The name is empty before the first Begin.
  ObjectKey key() const;

 private:
  void StartPods(const std::stop_token& stop) const;

  const Api api_;
  std::set<std::string> first_uids_;
  std::atomic<bool> slow_to_start_ = false;
  mutable Mutex mutex_;
  ObjectKey key_ ABSL_GUARDED_BY(mutex_);
  std::jthread starting_;
};

bool IsReady(Json pod);
bool HasAdvisedSize(Json pod);
// The pods of a Deployment that are not being deleted, out of a list of its namespace.
std::vector<Json> LivePodsOf(const ObjectKey& workload, const JsonDocument& pods);
// How many of them are ready at the advised size.
int64_t CountBack(const ObjectKey& workload, const JsonDocument& pods);
ObjectKey RecordOf(const ObjectKey& workload);

}  // namespace snug::test
