#pragma once

#include "libs/planner/step.h"
#include "libs/resources/size.h"

// Sleep brackets the rest of the planner: advice sees every container at the size that it has when
// awake, and sleepers go back to the floor afterwards. So the two never undo each other.
namespace snug::planner {

// Whether any container is reported asleep or awake.
bool ReportsActivity(const v1::Pod& pod);

bool HasSleeper(const v1::Pod& pod);

// Whether any container is awake and still at the floor.
bool IsWaking(const v1::Pod& pod);

// The pod with each request that is at the floor replaced by the remembered one.
v1::Pod WithWakingSizes(const v1::Pod& pod, const LimitRanges& limit_ranges = {});

// The first target, and the last. In the last, sleepers remember their sizes and go down to the
// floor.
void StartFromWakingSizes(const PlanContext& context, Draft& draft);
void ApplySleep(const PlanContext& context, Draft& draft);

// Where a container of `pod` is waking and `planned` gives it less than `wanted`, it counts as
// still at the floor, and so goes on waking.
void RememberShortfall(const v1::Pod& pod, const v1::Pod& wanted, v1::Pod& planned);

}  // namespace snug::planner
