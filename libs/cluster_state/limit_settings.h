#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "libs/apis/enrolment.h"
#include "libs/planner/inputs.h"

namespace snug::cluster_state {

// Reads one of apis::kLimitAnnotations into `settings`. Any other key changes nothing.
absl::Status ReadLimitSetting(const std::string& key, const std::string& text,
                              planner::LimitSettings& settings);

// Of each annotation, the first of `nearest_first` that has it counts. Any of them may be null.
planner::LimitSettings LimitSettingsOf(
    std::initializer_list<const apis::EnrolmentAnnotations*> nearest_first);

// A minimum or a maximum, in the notation that it will be read back in. Zero is none.
absl::StatusOr<std::optional<Quantity>> ParseAmount(const std::string& text);

}  // namespace snug::cluster_state
