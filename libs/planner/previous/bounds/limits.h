#pragma once

#include "libs/planner/previous/targets/target_size.h"

namespace snug::previous {

// The pod with each container as near its goals as the policy and the LimitRanges allow. A
// container that changes for the first time remembers its original size. Requires a policy.
Draft FitTargets(const v1::Pod& pod, const EnabledTargets& enabled, const PlanInputs& inputs,
                 absl::Time now);

Remark ChangeRemark(Reason reason, const v1::Container& container, const v1::Requirements& after,
                    const PlanInputs& inputs);
// Unless the container already has an original size, its present one becomes that.
void RememberOriginal(v1::Container& container);

// The lowest memory limit that a running container may be given; nothing without fresh use.
std::optional<Quantity> SafeMemoryLimit(const std::string& container, const PlanInputs& inputs);

// The highest memory limit that kills alone lead to, or a leak would be given the whole node.
std::optional<Quantity> MostForRescue(const v1::Container& container);

// A container that was OOM-killed this lately is restarting anyway. The longest back-off is half of
// it.
inline constexpr absl::Duration kFreshKill = absl::Minutes(10);
bool WasJustKilled(const v1::Container& container, absl::Time now);
bool WasJustKilled(const v1::Pod& pod, absl::Time now);

}  // namespace snug::previous
