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

int64_t Settings::Minimum(Resource resource) const {
  const ResourceSettings& own = For(resource);
  const bool is_cpu = resource == Resource::kCpu;
  if (own.pod_minimum) return *own.pod_minimum / containers;
  if (model == Model::kVpa) return (is_cpu ? 25 : 250 * kMebibyte) / containers;
  return std::min((is_cpu ? 5 : 16 * kMebibyte) / containers,
                  own.template_request.value_or(kLargestAmount));
}

void Settings::SetTemplate(const v1::Requirements& sizes) {
  const auto request = [&](Resource resource) {
    // Kubernetes gives a missing request the value of the limit.
    const Size size = SizeOf(sizes, resource);
    return ToAmount(resource, size.request.value_or(size.limit.value_or(Quantity())));
  };
  cpu.template_request = request(Resource::kCpu);
  memory.template_request = request(Resource::kMemory);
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
