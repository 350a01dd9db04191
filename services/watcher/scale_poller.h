#pragma once

#include <map>

#include "libs/base/mutex.h"
#include "libs/bus/publisher.h"
#include "libs/kube/discovery.h"
#include "libs/runtime/service.h"

namespace snug::watcher {

// Publishes the custom workloads that VPAs target, as their scale subresources show them. Those
// cannot be watched, so each is read when it is first named and then every half minute.
class ScalePoller {
 public:
  ScalePoller(runtime::Service& service, bus::Publisher& publisher);

  void Run(const std::stop_token& stop);

 private:
  struct Read {
    std::string workload;
    Instant again;
  };

  void Poll(const std::stop_token& stop);

  runtime::Service& service_;
  bus::Publisher& publisher_;
  kube::Discovery discovery_;
  os::Wakeup wakeup_;
  std::map<ObjectKey, Read> reads_;

  Mutex mutex_;
  // The encoded policies with a custom target; nothing before the first list.
  std::optional<std::map<ObjectKey, std::string>> vpas_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
