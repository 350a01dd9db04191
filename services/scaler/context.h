#pragma once

#include "libs/bus/decisions.h"
#include "libs/cluster_state/cluster_view.h"
#include "libs/controls/controls.h"
#include "libs/rollout/restart_permits.h"
#include "libs/runtime/controller.h"
#include "services/scaler/pods/recent_usage.h"

namespace snug::scaler {

// What the parts of the scaler share.
struct Context {
  runtime::Service& service;
  runtime::Controller& controller;
  runtime::Controls& controls;
  cluster_state::ClusterView& view;
  bus::DecisionSender& decisions;
  RecentUsage& usage;
  // With --time-scale applied.
  const v1::Settings& settings;
};

}  // namespace snug::scaler
