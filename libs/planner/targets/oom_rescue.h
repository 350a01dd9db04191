#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Gives containers the limits with which their workload's record answers OOM kills and throttling.
// A pod has its own raise, and those that have cured another pod or that two pods have needed.
void RaiseLimitsThatHarm(const PlanContext& context, Draft& draft);

// Lowers a memory limit again if raising it has cured nothing.
void TakeBackFutileRaise(const PlanContext& context, Draft& draft);
bool HasFutileRaise(const v1::Pod& pod, const std::string& container, const PlanInputs& inputs,
                    absl::Time now);

// A rescue holds this much back until the container runs again.
inline constexpr int64_t kSecondStepBytes = int64_t{1} << 20;

// Use at this share of a raised memory limit has come near it. Advice leaves it at 87%.
inline constexpr double kNearLimit = 0.8;

// A container that was OOM-killed this lately is restarting anyway. The longest back-off is half of
// it.
inline constexpr absl::Duration kFreshKill = absl::Minutes(10);
bool WasJustKilled(const v1::Container& container, absl::Time now);
bool WasJustKilled(const v1::Pod& pod, absl::Time now);

}  // namespace snug::planner
