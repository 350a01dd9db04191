#pragma once

#include <functional>
#include <string>

#include "libs/cluster_state/cluster_view.h"
#include "libs/controls/budget_store.h"
#include "libs/rollout/restart_permits.h"
#include "libs/runtime/environment.h"
#include "services/scaler/pods/recent_usage.h"

namespace snug::scaler {

// What the parts of the scaler share.
struct Context : runtime::Environment {
  runtime::BudgetStore& budget;
  cluster_state::ClusterView& view;
  RecentUsage& usage;
  // With --time-scale applied.
  const v1::Settings& settings;
  // Tells whoever watches the decisions. It must not block.
  std::function<void(absl::string_view kind, const v1::ObjectMeta& object, absl::string_view reason,
                     std::string message)>
      send_decision;
  // Keeps a change for the workload's SizingLog. It must not block either.
  std::function<void(const v1::Pod& pod, absl::string_view reason, const std::string& message)>
      log_change = [](const v1::Pod&, absl::string_view, const std::string&) {};
};

}  // namespace snug::scaler
