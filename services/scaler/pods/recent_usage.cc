#include "services/scaler/pods/recent_usage.h"

#include "libs/bus/messages.h"
#include "libs/resources/containers.h"

namespace snug::scaler {

rollout::PodSigns RecentUsage::Record(const v1::Pod& pod, v1::PodUsage usage) {
  usage.clear_name();
  const ObjectKey key = KeyOf(pod.meta());
  const MutexLock lock(mutex_);
  samples_.Put(key, usage.SerializeAsString());
  were_asleep_.erase(key);
  for (const v1::Container& container : pod.containers()) {
    if (container.activity() == v1::ACTIVITY_ASLEEP) were_asleep_[key].insert(container.name());
  }
  const absl::Time sampled = absl::FromUnixMillis(usage.sampled_unix_millis());
  const auto last = signs_.extract(key);
  rollout::PodSigns signs;
  if (sampled < absl::FromUnixSeconds(pod.started_unix_seconds())) return signs;
  for (const v1::ContainerUsage& sample : usage.containers()) {
    const v1::Container* container = FindNamed(pod.containers(), sample.name());
    if (container == nullptr) continue;
    const rollout::Signs next =
        rollout::NextSigns(last ? rollout::SignsOf(last.mapped(), *container) : rollout::Signs(),
                           *container, sample, sampled);
    if (!next.IsQuiet()) signs_[key][sample.name()] = next;
    (signs[sample.name()] = next).memory_bytes = sample.memory_bytes();
  }
  return signs;
}

void RecentUsage::Forget(const ObjectKey& pod) {
  const MutexLock lock(mutex_);
  samples_.Erase(pod);
  were_asleep_.erase(pod);
  signs_.erase(pod);
}

std::optional<v1::PodUsage> RecentUsage::Of(const v1::Pod& pod, absl::Time now) const {
  const MutexLock lock(mutex_);
  return Fresh(pod, now);
}

std::optional<v1::PodUsage> RecentUsage::Fresh(const v1::Pod& pod, absl::Time now) const {
  v1::PodUsage usage;
  const std::optional<bus::PackedMap::Entry> sample = samples_.Find(KeyOf(pod.meta()));
  if (!sample || !bus::Decode(sample->Unpack(), usage)) return std::nullopt;
  const absl::Time at = absl::FromUnixMillis(usage.sampled_unix_millis());
  // Usage goes by name, so an earlier sample is that of a predecessor with the same one.
  if (now - at > fresh_for_ || at < absl::FromUnixSeconds(pod.started_unix_seconds()))
    return std::nullopt;
  return usage;
}

std::map<std::string, int64_t> RecentUsage::MemoryOf(const v1::Pod& pod, absl::Time now) const {
  std::map<std::string, int64_t> bytes;
  for (const auto& [container, signs] : SignsOf(pod, now)) {
    if (signs.memory_bytes) bytes[container] = *signs.memory_bytes;
  }
  return bytes;
}

bool RecentUsage::KnowsMemoryOf(const v1::Pod& pod, absl::Time now) const {
  const MutexLock lock(mutex_);
  const std::optional<v1::PodUsage> usage = Fresh(pod, now);
  if (!usage) return false;
  // NOLINTNEXTLINE(readability-use-anyofallof): the lock analysis does not see into a lambda.
  for (const v1::ContainerUsage& sample : usage->containers()) {
    if (TellsMemory(KeyOf(pod.meta()), sample)) return true;
  }
  return false;
}

bool RecentUsage::TellsMemory(const ObjectKey& pod, const v1::ContainerUsage& sample) const {
  const auto asleep = were_asleep_.find(pod);
  return sample.has_memory_bytes() &&
         (asleep == were_asleep_.end() || !asleep->second.contains(sample.name()));
}

rollout::PodSigns RecentUsage::SignsOf(const v1::Pod& pod, absl::Time now) const {
  const ObjectKey key = KeyOf(pod.meta());
  const MutexLock lock(mutex_);
  const std::optional<v1::PodUsage> usage = Fresh(pod, now);
  if (!usage) return {};
  const auto known = signs_.find(key);
  rollout::PodSigns signs = known == signs_.end() ? rollout::PodSigns() : known->second;
  for (const v1::ContainerUsage& sample : usage->containers()) {
    rollout::Signs& each = signs[sample.name()];
    if (sample.has_cpu_millicores()) each.cpu_millicores = sample.cpu_millicores();
    if (TellsMemory(key, sample)) each.memory_bytes = sample.memory_bytes();
  }
  return signs;
}

}  // namespace snug::scaler
