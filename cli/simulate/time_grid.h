#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "libs/forecast/sample.h"
#include "simulation/scenario.h"

// Puts samples, at whatever times they were taken, on the even steps of a simulation.
namespace snug::cli {

// Not empty, and in order of time.
using Samples = std::span<const forecast::Sample>;

// The median time between two samples, or `otherwise` if no series has two.
absl::Duration UsualInterval(std::span<const Samples> series, absl::Duration otherwise);

struct TimeGrid {
  // For samples that are usually `interval` apart.
  static TimeGrid Covering(std::span<const Samples> series, absl::Duration interval);

  // Each sample stands for the `interval` before it. In one step, CPU is averaged and memory takes
  // the highest. A step without a sample is NaN.
  simulation::Demand Resample(Samples samples, absl::Duration interval) const;

  absl::Time start;
  absl::Duration step;
  int64_t steps = 0;
};

}  // namespace snug::cli
