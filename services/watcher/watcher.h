#pragma once

#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/runtime/cluster_clock.h"
#include "libs/runtime/membership.h"
#include "services/watcher/oom_reporter.h"
#include "services/watcher/owned_objects.h"
#include "services/watcher/projections.h"
#include "services/watcher/usage_poller.h"

namespace snug::watcher {

// Runs a feed for each kind that this replica holds, and the usage poll if it holds that.
class Watcher {
 public:
  Watcher(runtime::Service& service, UsagePoller::Source usage);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  absl::Status Serve();

 private:
  class Feed;

  // Before the pod is published.
  void ReportKills(const v1::Pod& pod);
  void PollUsage(const std::stop_token& stop);
  runtime::Units AllUnits() const;
  void Hold(const runtime::Units& units);
  absl::Status Readiness() const;

  runtime::Service& service_;
  OomReporter oom_reporter_;
  runtime::ClusterClock clock_;
  UsagePoller usage_poller_;
  const std::vector<Projection> projections_;
  OwnedObjects owned_;
  runtime::Membership membership_;

  std::jthread polling_;
  mutable Mutex mutex_;
  std::map<std::string, std::unique_ptr<Feed>> feeds_ ABSL_GUARDED_BY(mutex_);
  // The replica that reads custom owners must also see the kinds that other replicas publish.
  std::map<std::string, std::jthread> owner_mirrors_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
