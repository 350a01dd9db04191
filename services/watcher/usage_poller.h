#pragma once

#include <functional>
#include <stop_token>

#include "libs/promql/client.h"
#include "libs/promql/cluster_reader.h"
#include "libs/runtime/service.h"
#include "services/watcher/harm_poller.h"
#include "snug/v1/usage.pb.h"

namespace snug::watcher {

// Reads the usage of all pods from `metrics.k8s.io` or Prometheus, and publishes it by namespace.
class UsagePoller {
 public:
  struct Source {
    absl::Duration interval;
    // If set, it tells of harm, and takes the place of `metrics.k8s.io` unless that is kept.
    promql::Client* prometheus = nullptr;
    bool keeps_metrics_api = false;

    bool IsMetricsApi() const { return prometheus == nullptr || keeps_metrics_api; }
  };

  UsagePoller(runtime::Service& service, const Clock& clock, Source source);

  void Run(const std::stop_token& stop);

 private:
  using Add = std::function<void(const std::string& ns, v1::PodUsage)>;

  absl::Status ReadMetricsApi(const Add& add, const std::stop_token& stop);
  absl::Status ReadPrometheus(const Add& add, const std::stop_token& stop);
  absl::Status Poll(const std::stop_token& stop);

  runtime::Service& service_;
  const Source source_;
  const MalformedInput malformed_;
  Counters& polls_;
  promql::ClusterReader cluster_;
  const Clock& clock_;
  HarmPoller harm_;
};

}  // namespace snug::watcher
