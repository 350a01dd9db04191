#include "libs/planner/reason.h"

#include <algorithm>
#include <array>

namespace snug::planner {
namespace {

enum class Sort : uint8_t { kChange, kIdle, kHold, kObstacle };

struct Row {
  absl::string_view name;
  Sort sort = Sort::kObstacle;
  std::optional<Awaited> awaited;
};

// A switch, so that the compiler finds a reason that has no row.
Row RowOf(Reason reason) {
  using enum Sort;
  using enum Awaited;
  // clang-format off
  switch (reason) {
    case Reason::kReverted:            return {"Reverted", kChange};
    case Reason::kWokeUp:              return {"WokeUp", kChange};
    case Reason::kFellAsleep:          return {"FellAsleep", kChange};
    case Reason::kTakenBack:           return {"TakenBack", kChange};
    case Reason::kRescued:             return {"Rescued", kChange};
    case Reason::kThrottled:           return {"Throttled", kChange};
    case Reason::kUndone:              return {"Undone", kChange};
    case Reason::kBoostEnded:          return {"BoostEnded", kChange};
    case Reason::kBoosted:             return {"Boosted", kChange};
    case Reason::kAdvised:             return {"Advised", kChange};
    case Reason::kEvicted:             return {"Evicted", kChange};
    case Reason::kScaled:              return {"Scaled", kChange};
    case Reason::kStaleView:           return {"StaleView", kHold, kSync};
    case Reason::kPaused:              return {"Paused", kHold, kEvent};
    case Reason::kNoPolicy:            return {"NoPolicy", kIdle, kTime};
    case Reason::kUpdateMode:          return {"UpdateMode", kIdle, kEvent};
    case Reason::kNoAdvice:            return {"NoAdvice", kIdle, kEvent};
    case Reason::kNotRunning:          return {"NotRunning", kIdle, kKubelet};
    case Reason::kStartingUp:          return {"StartingUp", kIdle, kTime};
    case Reason::kLowConfidence:       return {"LowConfidence", kHold, kEvent};
    case Reason::kOnTrial:             return {"OnTrial", kHold, kTime};
    case Reason::kNearAdvice:          return {"NearAdvice", kHold, kEvent};
    case Reason::kFrozen:              return {"Frozen", kHold, kWindow};
    case Reason::kOutsideWindow:       return {"OutsideWindow", kHold, kWindow};
    case Reason::kSizedForPeak:        return {"SizedForPeak", kHold, kEvent};
    case Reason::kCannotResize:        return {"CannotResize", kObstacle, kNewPod};
    case Reason::kQosClass:            return {"QosClass", kObstacle, kNewPod};
    case Reason::kWouldRestart:        return {"WouldRestart", kObstacle, kTime};
    case Reason::kLimitRange:          return {"LimitRange", kObstacle, kEvent};
    case Reason::kOwnLimit:            return {"OwnLimit", kObstacle, kEvent};
    case Reason::kMaxAllowed:          return {"MaxAllowed", kObstacle, kEvent};
    case Reason::kLimitBound:          return {"LimitBound", kObstacle, kEvent};
    case Reason::kUseFillsLimit:       return {"UseFillsLimit", kObstacle, kEvent};
    case Reason::kMemoryInUse:         return {"MemoryInUse", kObstacle, kTime};
    case Reason::kResourceQuota:       return {"ResourceQuota", kObstacle, kQuota};
    case Reason::kElasticQuota:        return {"ElasticQuota", kObstacle, kTime};
    case Reason::kNodeSize:            return {"NodeSize", kObstacle, kNewPod};
    case Reason::kNodeFull:            return {"NodeFull", kObstacle, kRoom};
    case Reason::kInfeasible:          return {"Infeasible", kObstacle, kNewPod};
    case Reason::kOwnScheduler:        return {"OwnScheduler", kObstacle, kNewPod};
    case Reason::kOwnedElsewhere:      return {"OwnedElsewhere", kObstacle, kEvent};
    case Reason::kUndoneByOwner:       return {"UndoneByOwner", kObstacle, kTime};
    case Reason::kShrinkingStopped:    return {"ShrinkingStopped", kObstacle, kTime};
    case Reason::kBadAnnotation:       return {"BadAnnotation", kObstacle, kCorrection};
    case Reason::kResizeRefused:       return {"ResizeRefused", kObstacle, kTime};
    case Reason::kInvalidAdvice:       return {"InvalidAdvice", kObstacle, kCorrection};
    case Reason::kCannotEvict:         return {"CannotEvict", kObstacle, kTime};
  }
  // clang-format on
  return {"Unknown"};
}

// Of several changes, or several grounds for doing nothing, the first here names the decision. One
// that is not listed comes last.
constexpr std::array kPrecedence{
    Reason::kReverted,   Reason::kWokeUp,        Reason::kFellAsleep, Reason::kTakenBack,
    Reason::kRescued,    Reason::kThrottled,     Reason::kUndone,     Reason::kBoostEnded,
    Reason::kBoosted,    Reason::kAdvised,       Reason::kStaleView,  Reason::kPaused,
    Reason::kNoPolicy,   Reason::kUpdateMode,    Reason::kNoAdvice,   Reason::kNotRunning,
    Reason::kStartingUp, Reason::kLowConfidence, Reason::kFrozen,     Reason::kOutsideWindow,
    Reason::kOnTrial,    Reason::kSizedForPeak};

}  // namespace

absl::string_view NameOf(Reason reason) { return RowOf(reason).name; }

bool IsChange(Reason reason) { return RowOf(reason).sort == Sort::kChange; }

bool IsObstacle(Reason reason) { return RowOf(reason).sort == Sort::kObstacle; }

bool GoesWithoutSaying(Reason reason) { return RowOf(reason).sort == Sort::kIdle; }

std::optional<Awaited> AwaitedFor(Reason reason) { return RowOf(reason).awaited; }

Reason Foremost(Reason a, Reason b) {
  return std::ranges::find(kPrecedence, a) < std::ranges::find(kPrecedence, b) ? a : b;
}

}  // namespace snug::planner
