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
  };

  struct Read {
    Target target;
    // Empty until the API server has answered.
    std::string workload;
    Instant again;
    int failures = 0;
  };

  void Watch(const apis::Kind& kind, absl::StatusOr<std::string> (*project)(const kube::Object&),
             const std::stop_token& stop);
  // Those of VPAs come first. Nothing before both kinds have been listed.
  std::optional<std::vector<Target>> Targets();
  void Poll(const std::stop_token& stop);
  void Refresh(const Target& target, Read& read, const std::stop_token& stop);
  absl::StatusOr<v1::Workload> ReadScale(const Target& target, const std::stop_token& stop);

  runtime::Service& service_;
  bus::Publisher& publisher_;
  kube::Discovery discovery_;
  os::Wakeup wakeup_;
  std::map<ObjectKey, Read> reads_;

  Mutex mutex_;
  // By the ID of their kind, once that has been listed.
  std::map<std::string, Autoscalers> autoscalers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
