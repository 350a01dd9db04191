#include "libs/planner/targets/oom_rescue.h"

#include <algorithm>

#include "libs/planner/original_size.h"
#include "libs/planner/targets/least_size.h"

namespace snug::planner {

void RescueFromOom(const PlanContext& context, Draft& draft) {
  for (const v1::Rescue& rescue : context.inputs.Record().rescues())
    RaiseToLeastSize(rescue.name(), rescue.least(), Reason::kRescued, context, draft);
}

std::optional<Quantity> MostForRescue(const v1::Container& container) {
  constexpr int64_t kMostGrowth = 64;
  const std::optional<Quantity> first = FirstSize(container, Resource::kMemory).limit;
  if (!first) return std::nullopt;
  return FromAmount(Resource::kMemory, Saturate(absl::int128(first->Units()) * kMostGrowth));
}

bool WasJustKilled(const v1::Container& container, absl::Time now) {
  return container.has_oom_kill() &&
         Since(container.oom_kill().killed_unix_seconds(), now) < kFreshKill;
}

bool WasJustKilled(const v1::Pod& pod, absl::Time now) {
  return std::ranges::any_of(pod.containers(),
                             [&](const v1::Container& each) { return WasJustKilled(each, now); });
}

}  // namespace snug::planner
