#include "libs/planner/previous/reason.h"

namespace snug::previous {

absl::string_view NameOf(Reason reason) {
  switch (reason) {
    case Reason::kReverted:
      return "Reverted";
    case Reason::kWokeUp:
      return "WokeUp";
    case Reason::kFellAsleep:
      return "FellAsleep";
    case Reason::kTakenBack:
      return "TakenBack";
    case Reason::kRescued:
      return "Rescued";
    case Reason::kUndone:
      return "Undone";
    case Reason::kBoostEnded:
      return "BoostEnded";
    case Reason::kBoosted:
      return "Boosted";
    case Reason::kAdvised:
      return "Advised";
    case Reason::kEvicted:
      return "Evicted";
    case Reason::kScaled:
      return "Scaled";
    case Reason::kStaleView:
      return "StaleView";
    case Reason::kPaused:
      return "Paused";
    case Reason::kNoPolicy:
      return "NoPolicy";
    case Reason::kUpdateMode:
      return "UpdateMode";
    case Reason::kNoAdvice:
      return "NoAdvice";
    case Reason::kNotRunning:
      return "NotRunning";
    case Reason::kStartingUp:
      return "StartingUp";
    case Reason::kLowConfidence:
      return "LowConfidence";
    case Reason::kOnTrial:
      return "OnTrial";
    case Reason::kNearAdvice:
      return "NearAdvice";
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
    case Reason::kMaxAllowed:
      return "MaxAllowed";
    case Reason::kMemoryInUse:
      return "MemoryInUse";
    case Reason::kResourceQuota:
      return "ResourceQuota";
    case Reason::kElasticQuota:
      return "ElasticQuota";
    case Reason::kNodeSize:
      return "NodeSize";
    case Reason::kNodeFull:
      return "NodeFull";
    case Reason::kInfeasible:
      return "Infeasible";
    case Reason::kOwnScheduler:
      return "OwnScheduler";
    case Reason::kOwnedElsewhere:
      return "OwnedElsewhere";
    case Reason::kShrinkingStopped:
      return "ShrinkingStopped";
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

}  // namespace snug::previous
