#pragma once

#include "libs/planner/step.h"

// When people let pods shrink: outside a freeze, and within their windows. Nothing here holds
// growth, a rescue, an undo or a wake-up.
namespace snug::planner {

Verdict Frozen(const PlanContext& context, const Draft& draft);
Verdict OutsideShrinkWindow(const PlanContext& context, const Draft& draft);
Verdict OutsideRestartWindow(const PlanContext& context, const Draft& draft);

// The first two, whichever holds.
Verdict ShrinksMustWait(const PlanContext& context);
// Meanwhile a new pod is no smaller than the others, or than its template if it is the first.
void MatchSiblingsWhileShrinksWait(const PlanContext& context, Draft& draft);

// All three for Katalyst's sizes, which are taken whole, and so pass if any part of them grows.
Verdict KatalystMustWait(const PlanContext& context, const Draft& draft);

// A size that is set in a window must do until the next, so no request shrinks below the peak.
void CoverPeakUntilNextWindow(const PlanContext& context, Draft& draft);

// Holds the shrinks for which the pod would be the canary, if its trial would outlast the window.
Verdict CanaryWindowVerdict(const v1::Pod& pod, const v1::Pod& planned, bool disrupts,
                            const PlanContext& context);
Verdict CanaryWouldOutlastWindow(const PlanContext& context, const Draft& draft);

}  // namespace snug::planner
