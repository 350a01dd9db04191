#pragma once

#include <mutex>

#include "libs/runtime/controller.h"
#include "libs/runtime/policy_view.h"
#include "services/scaler/recent_memory.h"

namespace snug::scaler {

// Applies the planner's decisions to running pods.
class Scaler {
 public:
  Scaler(runtime::Service& service, const sizing::Pace& pace);

  absl::Status Serve();

 private:
  void OnPod(const ObjectKey& key);
  void OnUsage(const v1::UsageBatch& batch);
  // A key without a name stands for all pods of its namespace.
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  absl::Status Apply(const v1::Pod& pod, const sizing::Plan& plan, const std::stop_token& stop);
  absl::Status Resize(const v1::Pod& pod, const v1::Pod& planned, const sizing::Plan& plan,
                      const std::stop_token& stop);
  void ReportObstacle(const v1::Pod& pod, sizing::Reason reason, std::string message,
                      const std::stop_token& stop);

  runtime::Service& service_;
  const sizing::Pace pace_;
  runtime::Controller controller_;
  const runtime::PlanningView view_;
  const bus::Mirror<v1::Pod> pods_;
  Counters& plans_;
  Counters& resizes_;

  std::mutex mutex_;
  RecentMemory memory_;
};

}  // namespace snug::scaler
