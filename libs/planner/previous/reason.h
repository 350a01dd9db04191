#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>

namespace snug::previous {

// The one vocabulary of Events, logs and metrics. The names are part of Snug's interface.
enum class Reason : uint8_t {
  // Changes. Of several, the first in this order names the plan.
  kReverted,
  kWokeUp,
  kFellAsleep,
  kTakenBack,
  kRescued,
  kUndone,
  kBoostEnded,
  kBoosted,
  kAdvised,
  kEvicted,
  kScaled,
  // Nothing to do, in the same kind of order.
  kStaleView,
  kPaused,
  kNoPolicy,
  kUpdateMode,
  kNoAdvice,
  kNotRunning,
  kStartingUp,
  kLowConfidence,
  kOnTrial,
  kNearAdvice,
  // Something stands in the way of all or part of a change.
  kCannotResize,
  kQosClass,
  kWouldRestart,
  kLimitRange,
  kOwnLimit,
  kMaxAllowed,
  kMemoryInUse,
  kResourceQuota,
  kElasticQuota,
  kNodeSize,
  kNodeFull,
  kInfeasible,
  kOwnScheduler,
  kOwnedElsewhere,
  kShrinkingStopped,
  kBadAnnotation,
  kResizeRefused,
  kInvalidAdvice,
  kCannotEvict,
};

absl::string_view NameOf(Reason reason);

inline bool IsChange(Reason reason) { return reason < Reason::kStaleView; }
// Whether a user should hear of it when it keeps a pod from changing.
inline bool IsObstacle(Reason reason) { return reason > Reason::kNearAdvice; }

}  // namespace snug::previous
