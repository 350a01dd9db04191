#pragma once

#include <optional>

#include "libs/planner/previous/decision.h"

// The bounds on a pod as a whole.
namespace snug::previous {

// Whether any request or limit of `planned` is higher.
bool Grows(const v1::Pod& pod, const v1::Pod& planned);

// The first ceiling that `planned` grows through.
std::optional<Remark> FindExcess(const Ceilings& ceilings, const v1::Pod& pod,
                                 const v1::Pod& planned);

// Takes the draft back toward `pod`, limits before requests and all containers alike, until it
// respects the ceilings and the LimitRanges for pods. If no size on the way does, it respects at
// least the ceilings.
void StayWithin(const Ceilings& ceilings, const LimitRanges& limit_ranges, const v1::Pod& pod,
                Draft& draft);

}  // namespace snug::previous
