#pragma once

#include "libs/bus/decisions.h"
#include "libs/controls/planning_flags.h"
#include "libs/rollout/restart_permits.h"
#include "libs/runtime/controller.h"
#include "services/scaler/pods/recent_usage.h"

namespace snug::scaler {

struct Settings {
  planner::Thresholds thresholds;
  rollout::RestartBudget per_workload;
  rollout::ClusterBudget per_cluster;
};

// What the parts of the scaler share.
struct Context {
  runtime::Service& service;
  runtime::Controller& controller;
  runtime::Controls& controls;
  runtime::PlanningView& view;
  bus::DecisionSender& decisions;
  RecentUsage& usage;
  // With --time-scale applied.
  Settings settings;
};

}  // namespace snug::scaler
