#pragma once

#include <cstdint>
#include <optional>

#include <absl/strings/string_view.h>

namespace snug::planner {

// The one vocabulary of Events, logs and metrics. The names are part of Snug's interface. Each
// reason has a row in reason.cc.
enum class Reason : uint8_t {
  // Changes.
  kReverted,
  kWokeUp,
  kFellAsleep,
  kTakenBack,
  kRescued,
  kThrottled,
  kUndone,
  kBoostEnded,
  kBoosted,
  kAdvised,
  kEvicted,
  kScaled,
  // Nothing to do.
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
  kFrozen,
  kOutsideWindow,
  kSizedForPeak,
  // Something stands in the way of all or part of a change.
  kCannotResize,
  kQosClass,
  kWouldRestart,
  kLimitRange,
  kOwnLimit,
  kMaxAllowed,
  kLimitBound,
  kUseFillsLimit,
  kMemoryInUse,
  kResourceQuota,
  kElasticQuota,
  kNodeSize,
  kNodeFull,
  kInfeasible,
  kOwnScheduler,
  kOwnedElsewhere,
  kUndoneByOwner,
  kShrinkingStopped,
  kBadAnnotation,
  kResizeRefused,
  kInvalidAdvice,
  kCannotEvict,
};

// What can give a pod another plan, once something has held all or part of a change.
enum class Awaited : uint8_t {
  // A change to the pod or its policy, which arrives as an event.
  kEvent,
  // A timeout, or something else that no event announces.
  kTime,
  // The end of a freeze or the start of a window, whose time the decision has.
  kWindow,
  kSync,
  kKubelet,
  kQuota,
  // The pod is starved until its node has more room.
  kRoom,
  // The pod cannot get its size in place, but a new one might.
  kNewPod,
  // An annotation or a recommendation is invalid.
  kCorrection,
};

absl::string_view NameOf(Reason reason);

bool IsChange(Reason reason);
// Whether a user should hear of it when it keeps a pod from changing.
bool IsObstacle(Reason reason);
// Whether it is left out of an explanation that has a change or an obstacle to tell.
bool GoesWithoutSaying(Reason reason);
// Nothing for a change.
std::optional<Awaited> AwaitedFor(Reason reason);
// Of two reasons, the one that names a decision which has both. A tie goes to `b`.
Reason Foremost(Reason a, Reason b);

}  // namespace snug::planner
