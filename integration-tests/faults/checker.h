#pragma once

#include <map>
#include <string>
#include <thread>
#include <vector>

#include "integration-tests/faults/api.h"
#include "integration-tests/faults/eviction_checker.h"
#include "libs/base/mutex.h"

namespace snug::test {

// Judges a Scene from the Kubernetes API alone, by rules of its own: it calls no planner.
class Checker {
 public:
  using Findings = std::vector<std::string>;

  // Watches pods and evictions from now on.
  explicit Checker(TestCluster& cluster);

  // What Snug has yet to do for pods and quotas. That needs neither usage nor Prometheus.
  Findings PodsAndQuotasDue() const;
  Findings PodsDue() const;
  // The same, and for factors and histories.
  Findings AllDue();
  // What must never happen, and has at some moment so far.
  Findings Harm() const;
  const EvictionChecker& evictions() const { return evictions_; }

 private:
  void CheckFactors(Findings& due);
  void CheckHistories(Findings& due);
  void Watch(kube::Client& client, const std::stop_token& stop);
  void Observe(const ObjectKey& key, const std::optional<std::string>& pod);
  void Report(std::string harm);

  const Api api_;
  // By the UID of the history's workload.
  std::map<std::string, int64_t> hours_sampled_;
  std::map<std::string, Quantity> cpu_in_tight_;

  mutable Mutex mutex_;
  Findings harm_ ABSL_GUARDED_BY(mutex_);
  EvictionChecker evictions_;
  std::jthread watching_;
};

}  // namespace snug::test
