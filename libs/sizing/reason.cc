#include "libs/sizing/reason.h"

namespace snug::sizing {

absl::string_view NameOf(Reason reason) {
  switch (reason) {
    case Reason::kAdvised:
      return "Advised";
    case Reason::kFellAsleep:
      return "FellAsleep";
    case Reason::kWokeUp:
      return "WokeUp";
    case Reason::kEvicted:
      return "Evicted";
    case Reason::kScaled:
      return "Scaled";
    case Reason::kNoPolicy:
      return "NoPolicy";
    case Reason::kNoAdvice:
      return "NoAdvice";
    case Reason::kUpdateMode:
      return "UpdateMode";
    case Reason::kNearAdvice:
      return "NearAdvice";
    case Reason::kNotRunning:
      return "NotRunning";
    case Reason::kStaleView:
      return "StaleView";
    case Reason::kCannotResize:
      return "CannotResize";
    case Reason::kQosClass:
      return "QosClass";
    case Reason::kWouldRestart:
      return "WouldRestart";
    case Reason::kLimitRange:
      return "LimitRange";
    case Reason::kOwnLimit:
      return "OwnLimit";
    case Reason::kMemoryInUse:
      return "MemoryInUse";
    case Reason::kBadAnnotation:
      return "BadAnnotation";
    case Reason::kResizeRefused:
      return "ResizeRefused";
    case Reason::kInvalidAdvice:
      return "InvalidAdvice";
    case Reason::kCannotEvict:
      return "CannotEvict";
  }
  return "Unknown";
}

bool IsObstacle(Reason reason) { return reason >= Reason::kCannotResize; }

}  // namespace snug::sizing
