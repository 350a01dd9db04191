#pragma once

#include <optional>

#include "libs/planner/step.h"

// What can be done to a running pod, and what has become of what was. A size is desired in the
// spec, allocated once the node has headroom, and in force once the runtime has applied it.
namespace snug::planner {

// Puts the pod back to its waking sizes if it could not be given the drafted ones.
void DropImpossibleResize(const PlanContext& context, Draft& draft);
// Says that a resize is deferred, once that has lasted for more than a moment.
void AwaitDeferredResize(const PlanContext& context, Draft& draft);

// Whether becoming `planned` restarts a container that is serving.
bool Restarts(const v1::Pod& pod, const v1::Pod& planned, absl::Time now);

// Why the pod can get another size only when it is created.
std::optional<Remark> WhyNotInPlace(const v1::Pod& pod, const PlanInputs& inputs);

// The pod with the sizes that its containers run with in place of the desired ones.
v1::Pod AsItRuns(const v1::Pod& pod);

bool IsResizing(const v1::Pod& pod);
// Whether the resize has been deferred for longer than it may.
bool WaitedTooLong(const v1::Pod& pod, const v1::Settings& settings, absl::Time now);
// Whether the node will never apply the desired size, or has failed to for too long.
bool IsStuck(const v1::Pod& pod, const v1::Settings& settings, absl::Time now);

// Null unless the pod's node has lately refused it a size.
const v1::RefusedSize* RefusalOf(const v1::Pod& pod, const v1::SizingRecord& record);
// Why `planned` is not tried: it goes about as far as the size that was refused, or farther.
std::optional<Remark> RepeatsRefusal(const v1::Pod& pod, const v1::Pod& planned,
                                     const v1::SizingRecord& record);

}  // namespace snug::planner
