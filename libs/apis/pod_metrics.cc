#include "libs/apis/pod_metrics.h"

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/base/time.h"

namespace snug::apis {

absl::StatusOr<v1::PodUsage> UsageFromPodMetrics(Json item, absl::Time now) {
  constexpr absl::Duration kLargestClockSkew = absl::Minutes(10);
  const std::optional<absl::Time> sampled = ParseTimestamp(item["timestamp"].Text());
  if (!sampled) return Invalid("timestamp: ", item["timestamp"].Dump(), " is not RFC 3339");
  if (*sampled > now + kLargestClockSkew) {
    return Invalid("timestamp: ", item["timestamp"].Text(), " is in the future");
  }

  v1::PodUsage pod;
  pod.set_name(item["metadata"]["name"].String());
  pod.set_sampled_unix_millis(absl::ToUnixMillis(*sampled));
  for (const Json entry : item["containers"].Items()) {
    QuantityMap usage;
    SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "usage", usage));
    const std::optional<Quantity> cpu = Find(usage, "cpu");
    const std::optional<Quantity> memory = Find(usage, "memory");
    if ((cpu && *cpu < Quantity()) || (memory && *memory < Quantity())) {
      return Invalid("usage: ", entry["usage"].Dump(), " is negative");
    }
    v1::ContainerUsage& container = *pod.add_containers();
    container.set_name(entry["name"].String());
    if (cpu) container.set_cpu_millicores(cpu->Millis());
    if (memory) container.set_memory_bytes(memory->Units());
  }
  return pod;
}

}  // namespace snug::apis
