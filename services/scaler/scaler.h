#pragma once

#include <mutex>

#include "libs/bus/decisions.h"
#include "libs/runtime/controller.h"
#include "libs/runtime/policy_view.h"
#include "services/scaler/eviction_gate.h"
#include "services/scaler/recent_memory.h"

namespace snug::scaler {

// Applies the planner's decisions to running pods.
class Scaler {
 public:
  Scaler(runtime::Service& service, runtime::Controller& controller, bus::DecisionSender& decisions,
         const sizing::Pace& pace);

  absl::Status Serve();

 private:
  void OnPod(const ObjectKey& key);
  void OnUsage(const v1::UsageBatch& batch);
  // A key without a name stands for all pods of its namespace.
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  sizing::Surroundings Around(const v1::Pod& pod, bool stale, absl::Time now);
  absl::Status Apply(const v1::Pod& pod, const sizing::Plan& plan, const std::stop_token& stop);
  absl::StatusOr<runtime::Requeue> Evict(const v1::Pod& pod, const sizing::Surroundings& around,
                                         const sizing::Plan& plan, const std::stop_token& stop);
  void ReportChange(const v1::Pod& pod, const sizing::Plan& plan, const std::stop_token& stop);
  void ReportObstacle(const v1::Pod& pod, sizing::Reason reason, const std::string& message,
                      const std::stop_token& stop);

  runtime::Service& service_;
  const sizing::Pace pace_;
  runtime::Controller& controller_;
  bus::DecisionSender& decisions_;
  runtime::WorkQueue& queue_;
  const runtime::PlanningView view_;
  const bus::Mirror<v1::Pod> pods_;
  Counters& plans_;
  Counters& resizes_;

  std::mutex mutex_;
  RecentMemory memory_;
  EvictionGate gate_;
};

}  // namespace snug::scaler
