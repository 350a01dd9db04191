#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "libs/resources/limits.h"
#include "libs/resources/size.h"
#include "snug/v1/pod.pb.h"
#include "snug/v1/usage.pb.h"

namespace snug::rollout {

// What a container's latest samples show of harm. Each count is of samples in a row, at about one
// CPU limit.
struct Signs {
  std::optional<int64_t> memory_bytes;
  std::optional<int64_t> cpu_millicores;

  std::optional<Quantity> cpu_limit;
  // Its use sat at that limit.
  int at_limit = 0;
  // It was throttled in a quarter of its periods, and in half of them.
  int throttled = 0;
  int mostly_throttled = 0;
  // It waited for a CPU half of the time, and not for its limit.
  int waiting = 0;
  // When a process of it was last OOM-killed.
  absl::Time oom_event = absl::InfinitePast();

  absl::Time sampled = absl::InfinitePast();
  // Until then, a throttled share may still be that of an earlier limit.
  absl::Time shares_lag_until = absl::InfinitePast();

  // One sample may be a spike.
  static constexpr int kEnough = 2;
  bool SitsAtLimit() const { return at_limit >= kEnough; }
  // Enough to raise a limit above the template's.
  bool NeedsHigherLimit() const { return SitsAtLimit() || mostly_throttled >= kEnough; }
  // Enough to blame a limit that was lowered.
  bool IsThrottled() const { return SitsAtLimit() || throttled >= kEnough; }
  bool IsWaitingForCpu() const { return waiting >= kEnough; }
  bool HadOomEvent() const { return oom_event != absl::InfinitePast(); }
  // If so, the next sample needs nothing of these.
  bool IsQuiet() const {
    return at_limit == 0 && throttled == 0 && waiting == 0 && !HadOomEvent() &&
           sampled >= shares_lag_until;
  }
};

// By container name.
using PodSigns = std::map<std::string, Signs>;
using SignsLookup = std::function<PodSigns(const v1::Pod&)>;

// Tolerates a sample that comes again.
[[nodiscard]] Signs NextSigns(const Signs& last, const v1::Container& container,
                              const v1::ContainerUsage& sample, absl::Time sampled);

inline Signs SignsOf(const PodSigns& signs, const v1::Container& container) {
  const auto found = signs.find(container.name());
  return found == signs.end() ? Signs() : found->second;
}

}  // namespace snug::rollout
