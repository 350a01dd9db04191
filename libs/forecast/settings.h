#pragma once

#include <cstdint>

#include <absl/time/time.h>

#include "libs/resources/size.h"

namespace snug::forecast {

inline constexpr int64_t kMebibyte = int64_t{1024} * 1024;

// Amounts are millicores or bytes.
struct ResourceSettings {
  double target_percentile = 0.9;
  double lower_percentile = 0.5;
  double upper_percentile = 0.95;
  absl::Duration half_life = absl::Hours(24);
  // With this much history, the upper bound is twice its percentile.
  absl::Duration confidence_interval = absl::Hours(24);
  // Shared evenly among a pod's containers.
  int64_t pod_minimum = 0;
  int64_t round_up_to = 1;
  // Applies where a policy has no `maxAllowed`. Zero is no bound.
  Quantity max_allowed;
};

// The parameters of upstream VPA's model, with its defaults.
struct Settings {
  ResourceSettings cpu{.pod_minimum = 25};
  ResourceSettings memory{.pod_minimum = 250 * kMebibyte};
  double margin = 0.15;
  // Each pod contributes one memory peak per window.
  absl::Duration memory_window = absl::Hours(24);
  // A history with no sample for this many windows is dropped.
  int64_t window_count = 8;
  double oom_bump_ratio = 1.2;
  int64_t oom_min_bump_bytes = 100 * kMebibyte;
  bool allow_whole_cpus = false;

  const ResourceSettings& For(Resource resource) const {
    return resource == Resource::kCpu ? cpu : memory;
  }
  // The same with every window `factor` times shorter.
  Settings Faster(double factor) const;
};

}  // namespace snug::forecast
