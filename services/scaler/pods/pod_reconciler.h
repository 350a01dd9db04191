#pragma once

#include "libs/runtime/named_locks.h"
#include "services/scaler/metrics/pod_gauges.h"
#include "services/scaler/pods/pod_queue.h"
#include "services/scaler/pods/restart_permits.h"

namespace snug::scaler {

// Applies the planner's decisions to running pods, and keeps their workloads' records.
class PodReconciler {
 public:
  explicit PodReconciler(const Context& context);

  // The driver delivers these, as they do not come from the source.
  void OnUsage(const v1::UsageBatch& batch);
  // Tolerates repeats.
  void OnKill(const v1::OomKill& kill) { records_.OnKill(kill); }
  // The cluster's state has changed, as it does with a pause.
  void OnClusterChange() { queue_.AddAll(); }

 private:
  void OnPod(const ObjectKey& key);
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  std::optional<CpuLoad> MeasureLoad(const std::string& ns, const v1::ObjectRef& workload) const;
  planner::PlanInputs InputsFor(const v1::Pod& pod, bool stale, absl::Time now);
  absl::StatusOr<runtime::Requeue> Act(const v1::Pod& pod, planner::PlanInputs inputs,
                                       const std::stop_token& stop);
  planner::Decision PlanAndReserve(const v1::Pod& pod, const planner::PlanInputs& inputs);
  absl::Status Apply(const v1::Pod& pod, const planner::Decision& decision,
                     const planner::PlanInputs& inputs, const std::stop_token& stop);
  absl::Status Resize(const v1::Pod& pod, const planner::Decision& decision,
                      const std::stop_token& stop);
  void ReportRefusal(const v1::Pod& pod, const planner::Decision& decision,
                     const absl::Status& refusal, const std::stop_token& stop) const;
  absl::Status Evict(const v1::Pod& pod, const planner::Decision& decision,
                     const std::stop_token& stop);

  const Context& context_;
  LoadPeaks loads_;
  PodQueue queue_;
  const cluster_state::Objects<v1::Pod> pods_;
  const Reporter reporter_;
  RecordReconciler records_;
  RestartPermits permits_;
  PodGauges gauges_;
  Counters& plans_;

  // Two pods must not both be promised the last of a quota. By namespace.
  runtime::NamedLocks planning_;
};

}  // namespace snug::scaler
