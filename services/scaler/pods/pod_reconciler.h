#pragma once

#include <mutex>

#include "services/scaler/metrics/sleep_gauges.h"
#include "services/scaler/pods/pod_queue.h"
#include "services/scaler/pods/restart_permits.h"

namespace snug::scaler {

// Applies the planner's decisions to running pods.
class Scaler {
 public:
  explicit Scaler(const Context& context);

  absl::Status Serve();

 private:
  void OnPod(const ObjectKey& key);
  void OnUsage(const v1::UsageBatch& batch);
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  sizing::Surroundings Around(const v1::Pod& pod, bool stale, absl::Time now,
                              const std::stop_token& stop);
  absl::StatusOr<runtime::Requeue> Act(const v1::Pod& pod, sizing::Surroundings around,
                                       const std::stop_token& stop);
  sizing::Plan PlanAndReserve(const v1::Pod& pod, const sizing::Surroundings& around);
  absl::Status Apply(const v1::Pod& pod, const sizing::Plan& plan,
                     const sizing::Surroundings& around, const std::stop_token& stop);
  absl::Status Resize(const v1::Pod& pod, const sizing::Plan& plan, const std::stop_token& stop);
  absl::Status Evict(const v1::Pod& pod, const sizing::Plan& plan, const std::stop_token& stop);

  const Context& context_;
  PodQueue queue_;
  const bus::Mirror<v1::Pod> pods_;
  const Reporter reporter_;
  RecordKeeper records_;
  TurnKeeper turns_;
  SleepGauges gauges_;
  Counters& plans_;

  // Two pods must not both be promised the last of a quota.
  std::mutex planning_;
};

}  // namespace snug::scaler
