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
#include "snug/v1/workload.pb.h"

namespace snug::watcher {

// Publishes the custom workloads that VPAs and HPAs target, as their scale subresources show them.
// Those cannot be watched, so each is read when it is first named and then at intervals.
class ScalePoller {
 public:
  ScalePoller(runtime::Service& service, bus::Publisher& publisher);

  void Run(const std::stop_token& stop);

 private:
  // The encoded targets of those that have a custom one.
  using Autoscalers = std::map<ObjectKey, std::string>;

  struct Target {
    std::string ns;
    v1::ObjectRef ref;
    std::string api_version;
    // An HPA needs only the selector. A VPA also needs the replicas, and any pause.
    bool of_vpa = false;

    bool IsReadLike(const Target& other) const {
      return of_vpa == other.of_vpa && api_version == other.api_version;
    }
  };

  struct Read {
    Target target;
    // Empty until the API server has answered.
    std::string workload;
    bool tried = false;
    // It was named when the autoscalers were first listed.
    bool awaited = false;
    // In a row.
    int failures = 0;
  };

  void Watch(const apis::Kind& kind, absl::StatusOr<std::string> (*project)(const kube::Object&),
             const std::stop_token& stop);
  // Those of VPAs come first. Nothing before both kinds have been listed.
  std::optional<std::vector<Target>> Targets() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Queues the targets that are new, and publishes what has been read.
  void Publish();
  absl::StatusOr<runtime::Requeue> Refresh(const ObjectKey& key, const std::stop_token& stop);
  int64_t CountFailing(const std::string& ns) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<v1::Workload> ReadScale(const Target& target, const std::stop_token& stop);

  runtime::Service& service_;
  bus::Publisher& publisher_;
  kube::Discovery discovery_;
  os::Wakeup wakeup_;
  runtime::WorkQueue queue_;
  bool has_listed_ = false;

  mutable Mutex mutex_;
  // By the key of the published scale.
  std::map<ObjectKey, Read> reads_ ABSL_GUARDED_BY(mutex_);
  // By the ID of their kind, once that has been listed.
  std::map<std::string, Autoscalers> autoscalers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
