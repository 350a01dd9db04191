#pragma once

#include <cstdint>
#include <optional>

#include <absl/time/time.h>

#include "libs/resources/size.h"

namespace snug::forecast {

inline constexpr int64_t kMebibyte = int64_t{1024} * 1024;

enum class Model : uint8_t { kSnug, kVpa };
enum class Profile : uint8_t { kSafe, kBalanced, kLean };

absl::StatusOr<Model> ParseModel(absl::string_view name);
absl::StatusOr<Profile> ParseProfile(absl::string_view name);

struct Tuning;
extern const Tuning kFittedTuning;

// In millicores or bytes.
struct Estimate {
  int64_t target = 0;
  int64_t lower = 0;
  int64_t upper = 0;
};

// Amounts are millicores or bytes.
struct ResourceSettings {
  double target_percentile = 0.9;
  double lower_percentile = 0.5;
  double upper_percentile = 0.95;
  absl::Duration half_life = absl::Hours(24);
  // With this much history, the upper bound is twice its percentile.
  absl::Duration confidence_interval = absl::Hours(24);
  // Shared evenly among a pod's containers. Unset leaves it to the model.
  std::optional<int64_t> pod_minimum;
  // What the container's template asks for, if that is known; zero if it asks for nothing.
  std::optional<int64_t> template_request;
  int64_t round_up_to = 1;
  // Applies where a policy has no `maxAllowed`. Zero is no bound.
  Quantity max_allowed;
};

// What an operator or a policy can set. What upstream VPA also has keeps its default, except that
// memory is advised in whole MiB, and that Snug's model has smaller minimums.
struct Settings {
  Model model = Model::kSnug;
  Profile profile = Profile::kBalanced;
  // Only a restart can change the container, so a change has to be worth one.
  bool steady = false;
  // A lower request leaves the memory limit where it is.
  bool limit_stays = false;
  // A Job's run is not whole if it went unmeasured for longer.
  absl::Duration longest_gap = absl::Minutes(3);
  // Never null. Only the tool that fits it tries another.
  const Tuning* tuning = &kFittedTuning;
  // Shorter under --time-scale.
  absl::Duration hour = absl::Hours(1);
  // A history is saved this often, and whenever others would act differently on it.
  int64_t hours_between_saves = 1;
  // How many containers share the pod's minimum.
  int64_t containers = 1;

  ResourceSettings cpu;
  ResourceSettings memory{.round_up_to = kMebibyte};
  double margin = 0.15;
  // Each pod contributes one memory peak per window.
  absl::Duration memory_window = absl::Hours(24);
  // For this many windows, an OOM kill counts and histograms without samples are kept.
  int64_t window_count = 8;
  double oom_bump_ratio = 1.2;
  int64_t oom_min_bump_bytes = 100 * kMebibyte;
  bool allow_whole_cpus = false;

  const ResourceSettings& For(Resource resource) const {
    return resource == Resource::kCpu ? cpu : memory;
  }
  // The least that the container is advised. Snug's own minimum never grows it.
  int64_t Minimum(Resource resource) const;
  void SetTemplate(const v1::Requirements& sizes);
  // The memory that a container needs if it was killed at `bytes`.
  int64_t Bumped(int64_t bytes) const;
  // The same with every window `factor` times shorter.
  Settings Faster(double factor) const;
};

}  // namespace snug::forecast
