#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

namespace snug::forecast {

// Use in the step that ends `at`, as a trace or Prometheus recorded it.
struct Sample {
  absl::Time at;
  std::optional<double> cores;
  std::optional<double> bytes;
};

// By name, each in order of time.
using Recording = std::map<std::string, std::vector<Sample>>;

}  // namespace snug::forecast
