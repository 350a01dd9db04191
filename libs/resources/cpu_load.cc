#include "libs/resources/cpu_load.h"

#include "libs/resources/quantity.h"

namespace snug {

std::optional<CpuLoad> CpuLoadOf(
    const ObjectList<v1::Pod>& pods,
    const std::function<std::optional<v1::PodUsage>(const v1::Pod&)>& usage_of) {
  struct Sum {
    absl::int128 millicores = 0;
    int64_t pods = 0;
  };
  std::map<std::string, Sum> sums;
  int64_t ready = 0;
  int64_t measured = 0;
  for (const auto& pod : pods) {
    // An HPA leaves out the same pods, and with them what it costs to start.
    if (!pod->ready() || pod->meta().deleting()) continue;
    ++ready;
    const v1::PodUsage usage = usage_of(*pod).value_or(v1::PodUsage());
    bool has_cpu = false;
    for (const v1::ContainerUsage& sample : usage.containers()) {
      if (!sample.has_cpu_millicores()) continue;
      Sum& sum = sums[sample.name()];
      sum.millicores += sample.cpu_millicores();
      ++sum.pods;
      has_cpu = true;
    }
    if (has_cpu) ++measured;
  }
  if (measured == 0 || 2 * measured < ready) return std::nullopt;
  CpuLoad load;
  for (const auto& [name, sum] : sums) {
    load[name] = {.total_millicores = Saturate(sum.millicores * ready / sum.pods),
                  .mean_millicores = Saturate(sum.millicores / sum.pods)};
  }
  return load;
}

}  // namespace snug
