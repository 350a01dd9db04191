#pragma once

#include <memory>
#include <string>

#include "integration-tests/test_cluster.h"
#include "libs/base/mutex.h"
#include "libs/bus/usage.h"

namespace snug::test {

// Hears what the watcher publishes of the use of a namespace's only container.
class UsageListener {
 public:
  UsageListener(const TestCluster& cluster, const std::string& ns)
      : bus_(Must(bus::Connection::Open(cluster.BusAccessOf("recommender")))),
        subscription_(Must(bus::SubscribeToUsage(
            *bus_, registry_, "snug", [this, ns](const v1::UsageBatch& batch) {
              if (batch.namespace_() != ns) return;
              const MutexLock lock(mutex_);
              for (const v1::PodUsage& pod : batch.pods()) {
                for (const v1::ContainerUsage& container : pod.containers()) latest_ = container;
              }
            }))) {}

  v1::ContainerUsage Latest() const {
    const MutexLock lock(mutex_);
    return latest_;
  }

 private:
  mutable Mutex mutex_;
  v1::ContainerUsage latest_ ABSL_GUARDED_BY(mutex_);
  Registry registry_;
  const std::unique_ptr<bus::Connection> bus_;
  const bus::Subscription subscription_;
};

}  // namespace snug::test
