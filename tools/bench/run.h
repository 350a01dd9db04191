#pragma once

#include <functional>

#include "tools/bench/figures.h"
#include "tools/bench/system_under_test.h"

namespace snug::bench {

// Hears of each phase as it begins, with the figures so far.
using Progress = std::function<void(const std::string& phase, const Figures&)>;

// Loads the testbed, which must be up, then starts the system under test and takes it through all
// phases.
absl::StatusOr<Figures> Run(Testbed& testbed, SystemUnderTest system, const Progress& progress);

}  // namespace snug::bench
