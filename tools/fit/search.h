#pragma once

#include <functional>
#include <span>
#include <string>

#include <absl/status/statusor.h>

#include "libs/forecast/tuning.h"

namespace snug::fit {

using LossOf = std::function<double(const forecast::Tuning&)>;

// The tuning with the least loss among at most `trials`, of which the first is `start` or near it.
// Only the constants named in `vary` move.
absl::StatusOr<forecast::Tuning> Search(const forecast::Tuning& start,
                                        std::span<const std::string> vary, int trials,
                                        const LossOf& loss_of);

}  // namespace snug::fit
