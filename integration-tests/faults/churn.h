#pragma once

#include <atomic>
#include <random>
#include <thread>
#include <vector>

#include "integration-tests/faults/scene.h"
#include "libs/base/mutex.h"

namespace snug::test {

// While it runs, pods are deleted, created, put to sleep and woken, and advice changes.
class Churn {
 public:
  Churn(TestCluster& cluster, Scene& scene, uint32_t seed)
      : api_(cluster.client()), scene_(scene), random_(seed) {}

  void Start();
  void Stop();
  void AwaitMoreSteps(int steps) const;
  // Why new pods were refused since the last call.
  std::vector<std::string> TakeRefusals();

 private:
  void Step();
  void Visit();
  ObjectKey AnyWebPod(const std::string& ns);
  std::string AnyOf(const std::vector<std::string>& choices);

  const Api api_;
  Scene& scene_;
  std::mt19937 random_;
  std::atomic<int> steps_ = 0;
  int visitors_ = 0;
  Mutex mutex_;
  std::vector<std::string> refusals_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::jthread> threads_;
};

}  // namespace snug::test
