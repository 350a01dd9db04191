#include "libs/forecast/settings.h"

#include <algorithm>

#include "libs/base/status.h"
#include "libs/forecast/levels.h"

namespace snug::forecast {

absl::StatusOr<Model> ParseModel(absl::string_view name) {
  if (name == "snug") return Model::kSnug;
  if (name == "vpa") return Model::kVpa;
  return Invalid("\"", name, "\" is not snug or vpa");
}

absl::StatusOr<Profile> ParseProfile(absl::string_view name) {
  if (name == "safe") return Profile::kSafe;
  if (name == "balanced") return Profile::kBalanced;
  if (name == "lean") return Profile::kLean;
  return Invalid("\"", name, "\" is not safe, balanced or lean");
}

int64_t Settings::Bumped(int64_t bytes) const {
  const auto used = static_cast<double>(bytes);
  const double bumped =
      std::max(used + static_cast<double>(oom_min_bump_bytes), used * oom_bump_ratio);
  return static_cast<int64_t>(std::clamp(bumped, 0.0, static_cast<double>(kLargestAmount)));
}

Settings Settings::Faster(double factor) const {
  Settings faster = *this;
  for (ResourceSettings* resource : {&faster.cpu, &faster.memory}) {
    resource->half_life /= factor;
    resource->confidence_interval /= factor;
  }
  faster.memory_window /= factor;
  // Usage is measured no faster than once a second.
  faster.hour = std::max(absl::Trunc(hour / factor, absl::Milliseconds(1)), absl::Seconds(1));
  return faster;
}

}  // namespace snug::forecast
