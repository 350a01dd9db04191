#pragma once

#include <algorithm>

#include "libs/planner/step.h"

namespace snug::planner {

// A replacement is normally there within a second.
inline absl::Duration WaitForReplacement(const v1::Settings& settings) {
  return std::min(FromProto(settings.start_timeout()), absl::Minutes(1));
}

// A policy that applies only to new pods shows only when one is refused, and the advised size may
// be what it refuses. The template's has passed before. A refusal that names no pod records this.
inline Verdict ReplacementWasRefused(const PlanContext& context, const Draft& /*draft*/) {
  for (const v1::RefusedSize& refused : context.inputs.Record().refused()) {
    const absl::Duration age = Since(refused.refused_unix_seconds(), context.now);
    if (refused.pod_uid().empty() && age >= WaitForReplacement(context.settings()) &&
        age < FromProto(context.settings().retry_delay())) {
      return HoldBack(Scope::kAdvice, Reason::kResizeRefused,
                      "an evicted pod's replacement could not be created, so for a day none is "
                      "evicted, and new pods keep their template's size");
    }
  }
  return kGo;
}

}  // namespace snug::planner
