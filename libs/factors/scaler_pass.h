#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/factors/edits.h"

namespace snug::factors {

// Each has an entry in the status, which must fit on the bus.
inline constexpr size_t kMostFields = 500;

// What has been read for one pass over a SimpleAutoScaler.
struct Readings {
  absl::StatusOr<std::vector<Json>> targets;
  // The factor's object for each policy that `Permissions` let be read, by policy name.
  std::map<std::string, absl::StatusOr<Json>> sources;
  // The namespace's other scalers. Of two that name the same field, the older one scales it.
  Scalers others;
  // Why the last pass could not write a target; empty if it could.
  std::string write_failure;
};

struct TargetEdits {
  v1::ObjectMeta target;
  std::vector<Edit> edits;
};

// The status must be stored before any edit is made. It holds the step and its time, and an edit
// only sets a stored value, so a crash or a lost write in between never applies a factor twice.
struct Pass {
  v1::FieldScalerStatus status;
  std::vector<TargetEdits> targets;
};

// A policy, a target or a field that fails is named in a condition, and holds up no other.
Pass PlanPass(const v1::FieldScaler& scaler, const Readings& readings,
              const Permissions& permissions, double time_scale, absl::Time now);

}  // namespace snug::factors
