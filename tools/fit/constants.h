#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "libs/forecast/tuning.h"

namespace snug::fit {

// One number of a Tuning, and the range in which it makes sense.
struct Constant {
  absl::string_view name;
  double* value;
  double least;
  double most;
};

// They point into `tuning`.
std::vector<Constant> ConstantsOf(forecast::Tuning& tuning);
absl::StatusOr<Constant> FindConstant(forecast::Tuning& tuning, absl::string_view name);

// Takes NAME=VALUE.
absl::Status SetConstant(forecast::Tuning& tuning, absl::string_view assignment);
// Each as NAME=VALUE, with commas between them.
std::string FormatConstants(forecast::Tuning tuning);

}  // namespace snug::fit
