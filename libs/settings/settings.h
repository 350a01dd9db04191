#pragma once

#include <optional>
#include <set>
#include <string>

#include <absl/status/statusor.h>

#include "libs/rollout/restart_permits.h"

namespace snug::settings {

// What the scaler and the mutator are told alike.
struct PlanningOptions {
  ResourceList largest_node;
  std::optional<Quantity> most_boosted_cpu;
  bool resize_with_own_scheduler = false;
};

// The flags that bear on the scaler's plans. It publishes them, so that the CLI can plan with them.
struct ScalerSettings {
  PlanningOptions planning;
  planner::Thresholds thresholds;
  rollout::RestartBudget restarts;
  // Nothing means all.
  std::optional<std::set<std::string>> apis;
  std::string vpa_namespace;
  std::set<std::string> ignored_vpa_namespaces;

  bool Serves(const std::string& api) const { return api.empty() || !apis || apis->contains(api); }
  bool ServesVpasIn(const std::string& ns) const {
    return (vpa_namespace.empty() || vpa_namespace == ns) && !ignored_vpa_namespaces.contains(ns);
  }

  std::string ToJson() const;
  static absl::StatusOr<ScalerSettings> FromJson(absl::string_view text);
};

}  // namespace snug::settings
