#pragma once

#include "libs/planner/targets/least_size.h"

namespace snug::planner {

// Keeps containers at the size that they had before a shrink that did harm.
inline void RollBack(const PlanContext& context, Draft& draft) {
  for (const v1::Rollback& rollback : context.inputs.Record().rollbacks())
    RaiseToLeastSize(rollback.name(), rollback.least(), Reason::kUndone, context, draft);
}

}  // namespace snug::planner
