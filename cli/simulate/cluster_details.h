#pragma once

#include <map>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "libs/apis/kinds.h"
#include "libs/base/json.h"
#include "simulation/scenario.h"

namespace snug::cli {

// What a simulation needs of a cluster's objects, and Snug's own messages leave out.
struct ClusterDetails {
  // Of a pod or a workload. The fields are as in simulation::Workload.
  struct Run {
    absl::Duration start_time;
    bool restarts_containers = true;
    std::optional<int64_t> backoff_limit;
    std::optional<int64_t> completions;
  };
  struct Hpa {
    simulation::Hpa spec;
    // It has metrics other than CPU and memory, which `spec` leaves out.
    bool has_other_metrics = false;
  };

  // Takes an object as the API server would give it, and ignores the kinds that have no details.
  void Add(const apis::Kind& kind, Json object);

  // By UID.
  std::map<std::string, Run> runs;
  std::map<ObjectKey, Hpa> hpas;
  std::map<ObjectKey, simulation::DisruptionBudget> budgets;
  // By the name of a Node, with only their bounds.
  std::map<std::string, simulation::Pool> pools;
};

// From the Node's annotations.
absl::StatusOr<simulation::Pool> ReadPoolBounds(Json node);

// For an object that has none. It is the same in every run.
std::string MadeUpUid(absl::string_view kind, const ObjectKey& key);

}  // namespace snug::cli
