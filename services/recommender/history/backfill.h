#pragma once

#include <functional>

#include "libs/base/clock.h"
#include "libs/os/wakeup.h"
#include "libs/promql/cadvisor.h"
#include "libs/telemetry/metrics.h"
#include "services/recommender/history/histories.h"

namespace snug::recommender {

// Fills new histories from Prometheus: one workload at a time, a day at a time, newest first. The
// learners keep how far it has come, so it resumes after a failure or a restart.
class Backfill {
 public:
  // `on_progress` gets the namespace of a history that has gained a day.
  Backfill(const Clock& clock, Registry& registry, promql::Client& prometheus,
           double queries_per_second, absl::Duration hour, Histories& histories,
           std::function<void(const std::string& ns)> on_progress);

  // Some history may have days to fetch.
  void Notify() { wakeup_.Notify(); }
  void Run(const std::stop_token& stop);

 private:
  absl::Status Fill(History& history, const std::stop_token& stop);

  const Clock& clock_;
  const absl::Duration hour_;
  const absl::Duration step_;
  promql::PastUsage past_;
  Histories& histories_;
  const std::function<void(const std::string&)> on_progress_;
  Counters& days_;
  os::Wakeup wakeup_;
};

}  // namespace snug::recommender
