#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/bus/publisher.h"
#include "libs/kube/discovery.h"
#include "libs/kube/reflector.h"
#include "libs/runtime/service.h"
#include "libs/runtime/work_queue.h"
#include "services/watcher/custom_workloads.h"
#include "services/watcher/owned_objects.h"

namespace snug::watcher {

// Publishes the custom owners of pods, and the custom workloads that VPAs and HPAs target. The
// watcher's role may get those but not watch them, so each is read when it is first named and then
// at intervals.
class ScalePoller {
 public:
  ScalePoller(runtime::Service& service, bus::Publisher& publisher, OwnedObjects& owned);

  void Run(const std::stop_token& stop);

 private:
  // The encoded targets of those that have a custom one.
  using Autoscalers = std::map<ObjectKey, std::string>;

  void Watch(const apis::Kind& kind, absl::StatusOr<std::string> (*project)(const kube::Object&),
             const std::stop_token& stop);
  // Nothing before that kind has been listed.
  std::optional<std::vector<workloads::CustomReference>> TargetsOf(const apis::Kind& kind) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Queues the targets that are new, and publishes what has been read.
  void Publish();
  absl::StatusOr<runtime::Requeue> Refresh(const ObjectKey& key, const std::stop_token& stop);

  runtime::Service& service_;
  bus::Publisher& publisher_;
  OwnedObjects& owned_;
  kube::Discovery discovery_;
  os::Wakeup wakeup_;
  runtime::WorkQueue queue_;

  mutable Mutex mutex_;
  CustomWorkloads workloads_ ABSL_GUARDED_BY(mutex_);
  // By the ID of their kind, once that has been listed.
  std::map<std::string, Autoscalers> autoscalers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
