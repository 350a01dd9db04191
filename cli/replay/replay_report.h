#pragma once

#include <string>

#include "cli/replay/score.h"

namespace snug::cli {

// A table of the two models' scores, under a line that says what was scored.
std::string ReplayReport(const forecast::Recording& usage, const Score& snug, const Score& vpa);

}  // namespace snug::cli
