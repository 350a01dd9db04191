#pragma once

#include <memory>
#include <stop_token>

#include "libs/base/clock.h"
#include "libs/base/mutex.h"
#include "libs/os/wakeup.h"
#include "libs/promql/cluster_reader.h"
#include "libs/promql/present_usage.h"
#include "libs/runtime/service.h"

namespace snug::watcher {

// Reads throttling, pressure and kills from Prometheus. It has a thread of its own, so that usage
// never waits for it. Thread-safe.
class HarmPoller {
 public:
  // Without a Prometheus of its own, it uses the one that the recommender names in its Lease.
  HarmPoller(runtime::Service& service, const Clock& clock, promql::Client* prometheus);

  // Makes Run poll once.
  void Ask() { wakeup_.Notify(); }
  void Run(const std::stop_token& stop);
  // Empty if the last poll failed, or began longer ago than `max_age`.
  std::shared_ptr<const promql::Harm> Latest(absl::Duration max_age) const;

 private:
  // Null if there is none.
  absl::StatusOr<promql::Client*> FindPrometheus(const std::stop_token& stop);
  absl::StatusOr<promql::Harm> Poll(const std::stop_token& stop);

  runtime::Service& service_;
  const Clock& clock_;
  promql::Client* const own_;
  Counters& polls_;
  os::Wakeup wakeup_;
  // Only Run uses these three.
  promql::ClusterReader cluster_;
  promql::Client::Options borrowed_options_;
  std::unique_ptr<promql::Client> borrowed_;

  mutable Mutex mutex_;
  std::shared_ptr<const promql::Harm> latest_ ABSL_GUARDED_BY(mutex_);
  Instant asked_at_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::watcher
