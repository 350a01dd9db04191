#include "services/scaler/recent_memory.h"

#include "libs/resources/containers.h"

namespace snug::scaler {

void RecentMemory::Record(const v1::Pod& pod, const v1::PodUsage& usage) {
  Sample sample{.at = absl::FromUnixMillis(usage.sampled_unix_millis())};
  for (const v1::ContainerUsage& used : usage.containers()) {
    const v1::Container* container = FindNamed(pod.containers(), used.name());
    // What a sleeper uses says nothing of what it needs on waking.
    if (container == nullptr || container->activity() == v1::ACTIVITY_ASLEEP) continue;
    if (used.has_memory_bytes()) sample.bytes[used.name()] = used.memory_bytes();
  }
  Forget(KeyOf(pod.meta()));
  if (!sample.bytes.empty()) samples_.emplace(KeyOf(pod.meta()), std::move(sample));
}

std::map<std::string, int64_t> RecentMemory::Of(const v1::Pod& pod, absl::Time now) const {
  const auto found = samples_.find(KeyOf(pod.meta()));
  if (found == samples_.end()) return {};
  const auto& [at, bytes] = found->second;
  // Usage goes by name, so an earlier sample is that of a predecessor with the same one.
  if (now - at > kFreshFor || at < absl::FromUnixSeconds(pod.started_unix_seconds())) return {};
  return bytes;
}

}  // namespace snug::scaler
