#pragma once

#include <optional>

#include "libs/planner/step.h"

// The bounds on a pod as a whole.
namespace snug::planner {

void FitPodLimitRange(const PlanContext& context, Draft& draft);
// Keeps growth within what quotas and nodes leave the pod.
void FitHeadroom(const PlanContext& context, Draft& draft);
// The same, as it will be done for the replacement of a pod that Snug evicts.
void FitHeadroomOfReplacement(const PlanContext& context, Draft& draft);

// A higher limit needs no room on a node, and alone can end kills and throttling. So where the
// requests have stopped short of `wanted`, the limits go on, as far as the ceilings allow.
void RaiseLimitsAlone(const v1::Pod& wanted, const Ceilings& ceilings, const PlanContext& context,
                      Draft& draft);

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

}  // namespace snug::planner
