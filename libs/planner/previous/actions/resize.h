#pragma once

#include <optional>

#include "libs/planner/previous/decision.h"

// What can be done to a running pod, and what has become of what was. A size is desired in the
// spec, allocated once the node has room, and in force once the runtime has applied it.
namespace snug::previous {

// Why the pod can get another size only when it is created.
std::optional<Remark> WhyNotInPlace(const v1::Pod& pod, const PlanInputs& inputs);

// The pod with the sizes that its containers run with in place of the desired ones.
v1::Pod AsItRuns(const v1::Pod& pod);

bool IsResizing(const v1::Pod& pod);
// Whether the resize has waited for room for longer than it may.
bool WaitedTooLong(const v1::Pod& pod, const v1::Settings& settings, absl::Time now);
// Says so once that has lasted for more than a moment.
std::optional<Remark> WaitsForHeadroom(const v1::Pod& pod, const v1::Settings& settings,
                                       absl::Time now);
// Whether the node will never apply the desired size, or has failed to for too long.
bool IsStuck(const v1::Pod& pod, const v1::Settings& settings, absl::Time now);

// Null unless the pod's node has lately refused it a size.
const v1::RefusedSize* RefusalOf(const v1::Pod& pod, const v1::SizingRecord& record);
// Why `planned` is not tried: it goes about as far as the size that was refused, or farther.
std::optional<Remark> RepeatsRefusal(const v1::Pod& pod, const v1::Pod& planned,
                                     const v1::SizingRecord& record);

}  // namespace snug::previous
