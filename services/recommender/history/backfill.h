#pragma once

#include <functional>
#include <map>

#include "libs/base/backoff.h"
#include "libs/base/clock.h"
#include "libs/os/wakeup.h"
#include "libs/promql/past_usage.h"
#include "libs/telemetry/metrics.h"
#include "services/recommender/history/cluster_facts.h"
#include "services/recommender/history/histories.h"

namespace snug::recommender {

// Fills new histories from Prometheus: one workload at a time, a day at a time, newest first.
// Namespaces take turns. The learners keep how far it has come, so it resumes after a failure or a
// restart.
class Backfill {
 public:
  // `on_progress` gets the namespace of a history that has gained a day, or whose problem has
  // changed.
  Backfill(const Clock& clock, Registry& registry, promql::Client& prometheus,
           double queries_per_second, absl::Duration hour, Histories& histories,
           std::function<void(const std::string& ns)> on_progress,
           std::unique_ptr<ClusterFacts> cluster = nullptr);

  // Some history may have days to fetch.
  void Notify() { wakeup_.Notify(); }
  void Run(const std::stop_token& stop);

  // Why the last attempt at the workload's past failed; empty if it did not.
  std::string ProblemOf(const WorkloadKey& workload) const;
  // The same for a failure that is Prometheus', and so holds up all workloads.
  std::string ProblemOfServer() const;

 private:
  struct Failure {
    std::string cause;
    bool is_of_workload = false;
    Instant retry_at;
    Backoff backoff{absl::Seconds(2), absl::Hours(1)};
  };

  // For each namespace, the history that has waited longest. `next` becomes the time at which
  // another is due.
  Histories::List Due(Instant& next);
  absl::Status Fill(History& history, const std::stop_token& stop);
  void Note(const WorkloadKey& workload, const absl::Status& outcome);

  const Clock& clock_;
  const absl::Duration hour_;
  const absl::Duration step_;
  promql::PastUsage past_;
  Histories& histories_;
  const std::function<void(const std::string&)> on_progress_;
  const std::unique_ptr<ClusterFacts> cluster_;
  Counters& days_;
  os::Wakeup wakeup_;

  mutable Mutex mutex_;
  std::map<WorkloadKey, Failure> failures_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::recommender
