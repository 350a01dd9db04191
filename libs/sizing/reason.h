#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>

namespace snug::sizing {

// The one vocabulary of Events, logs and metrics. The names are part of Snug's interface.
enum class Reason : uint8_t {
  // Changes.
  kAdvised,
  kFellAsleep,
  kWokeUp,
  kEvicted,
  kScaled,
  // Nothing to do.
  kNoPolicy,
  kNoAdvice,
  kUpdateMode,
  kNearAdvice,
  kNotRunning,
  kStaleView,
  // Something stands in the way of all or part of a change.
  kCannotResize,
  kQosClass,
  kWouldRestart,
  kLimitRange,
  kOwnLimit,
  kMemoryInUse,
  kBadAnnotation,
  kResizeRefused,
  kInvalidAdvice,
  kCannotEvict,
};

absl::string_view NameOf(Reason reason);

// Whether a user should hear of it when it keeps a pod from changing.
bool IsObstacle(Reason reason);

}  // namespace snug::sizing
