#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// A kubelet grants a resize whole or not at all, and one that waits blocks the node. So a running
// pod asks for no more than is free, and is starved of the rest. What needs no room goes ahead.
void TakeWhatIsLeftOnNode(const PlanContext& context, Draft& draft);

// Whether the node has the room to make `pod` into `planned`, as far as that is known.
bool FitsOnNode(const v1::Pod& pod, const v1::Pod& planned, const PlanContext& context);

// Within this time a kubelet has looked at a new size.
absl::Duration KubeletLag(const v1::Settings& settings);

// How long a starved pod waits for its neighbours to shrink, which may take them a canary.
absl::Duration WaitForRoom(const v1::Settings& settings);
bool HasWaitedForRoom(const PlanContext& context);

}  // namespace snug::planner
