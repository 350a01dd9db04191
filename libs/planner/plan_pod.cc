#include "libs/planner/plan_pod.h"

#include <array>

#include "libs/planner/actions/evict.h"
#include "libs/planner/actions/explain_limits.h"
#include "libs/planner/actions/resize.h"
#include "libs/planner/actions/shrink_to_schedule.h"
#include "libs/planner/actions/take_back.h"
#include "libs/planner/actions/upstream_annotations.h"
#include "libs/planner/bounds/free_on_node.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/bounds/limits.h"
#include "libs/planner/bounds/pod_limit_range.h"
#include "libs/planner/bounds/qos.h"
#include "libs/planner/conclude.h"
#include "libs/planner/conditions.h"
#include "libs/planner/current_record.h"
#include "libs/planner/driver.h"
#include "libs/planner/gates/api_server.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/gates/eviction_requirements.h"
#include "libs/planner/gates/low_confidence.h"
#include "libs/planner/gates/new_node.h"
#include "libs/planner/gates/owner_conduct.h"
#include "libs/planner/gates/pause.h"
#include "libs/planner/gates/pod_state.h"
#include "libs/planner/gates/refused_replacement.h"
#include "libs/planner/gates/shrinking_stopped.h"
#include "libs/planner/gates/stale_view.h"
#include "libs/planner/gates/thresholds.h"
#include "libs/planner/gates/update_mode.h"
#include "libs/planner/gates/windows.h"
#include "libs/planner/pod_level.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/hpa_load.h"
#include "libs/planner/targets/katalyst.h"
#include "libs/planner/targets/least_size.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/revert.h"
#include "libs/planner/targets/startup_boost.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

// All that Snug decides about a pod, in order. driver.h says how the list is run.
constexpr std::array kSteps{
    // May the pod change at all?
    Gate(Always, Paused),
    Gate(Always, NoPolicy),
    Gate(UnderKatalyst, KatalystWithheld),
    Gate(UnderVpa, UnreadableAnnotation),
    Gate(RunningUnderVpa, NotRunning),
    Gate(UnderVpa, UndoneByOwner),
    Gate(Always, NothingLeftToDo),
    Gate(Always, Untouchable),
    Gate(RunningUnderVpa, StuckResize),
    Action(Running, WakeSleepersToRestore),

    // Which changes may it have?
    Gate(UnderVpa, StaleView),
    Gate(UnderVpa, ShrinkingStopped),
    Gate(UnderVpa, LowConfidence),
    Gate(RunningUnderVpa, Frozen),
    Gate(RunningUnderVpa, OutsideShrinkWindow),
    Gate(RunningUnderVpa, OutsideRestartWindow),
    Gate(UnderVpa, UpdateMode),
    Gate(UnderVpa, NoAdvice),
    Gate(UnderVpa, GuaranteedAsAWhole),
    Gate(RunningUnderVpa, JobUnderWay),
    Gate(RunningUnderVpa, StartingUp),
    Gate(RunningUnderVpa, JoinedItsGroupOnANewNode),
    Gate(UnderVpa, AwaitOwner),
    Gate(NewUnderVpa, BoostCouldNotEnd),
    Gate(NewUnderVpa, ReplacementWasRefused),

    // What size should it have?
    Target(Always, StartFromWakingSizes),
    Target(Running, Revert),
    Target(Running, ReturnCpuToHpa),
    Target(UnderKatalyst, FollowKatalyst),
    Target(UnderVpa, FollowLoad),
    Target(Advised, FollowAdvice),
    Target(Advised, KeepUntilAWorkingDay),
    Target(Advised, CoverPeakUntilNextWindow),
    Target(NewUnderVpa, MatchSiblingsWhileShrinksWait),
    Target(RunningUnderVpa, EndBoost),
    Target(RunningUnderVpa, TakeBackFutileRaise),
    Target(UnderVpa, KeepWhatIsReliedOn),
    Target(UnderVpa, RollBack),
    Target(UnderVpa, RaiseLimitsThatHarm),
    Target(NewUnderVpa, BeginBoost),
    Bound(UnderVpa, FitContainers),
    Bound(UnderVpa, FitPodLimitRange),
    Bound(NewUnderVpa, MoveIntoPodLimitRange),

    // Is it time to follow the advice?
    Gate(UnderKatalyst, KatalystMustWait),
    Gate(AdvisedInPlace, Thresholds),
    Gate(AdvisedInPlace, EvictionRequirements),
    Gate(AdvisedInPlace, AwaitCanary),
    Gate(AdvisedInPlace, CanaryWouldOutlastWindow),
    Action(AdvisedInPlace, BecomeCanary),
    Action(UnderVpa, ExplainHeldAdvice),
    Bound(UnderVpa, DropImpossibleResize),

    // Sleepers go back to the floor, and the result must fit.
    Target(Running, ApplySleep),
    Bound(Always, FitHeadroom),
    Bound(Running, TakeWhatIsLeftOnNode),
    Bound(Always, StayBurstable),
    Gate(Always, ApiServerWouldRefuse),

    // How does the pod get there?
    Action(RunningUnderVpa, TakeBack),
    Action(RunningUnderVpa, ShrinkToSchedule),
    Action(Running, KeepAsleep),
    Action(UnderVpa, AnnotateAsUpstream),
    Action(Running, AwaitDeferredResize),
    Action(RunningUnderVpa, Evict),
    Action(RunningUnderVpa, ExplainStoppedRaises),
};
static_assert(HasGatesInPlace(kSteps), "a gate goes before the targets, or right after a bound");

Decision PlanContainers(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  std::optional<PlanInputs> current;
  if (auto record = WithoutExpired(inputs.record, *inputs.settings, now); record != inputs.record)
    current.emplace(inputs).record = std::move(record);
  const PlanContext context{pod, current ? *current : inputs, now};
  return Conclude(context, RunSteps(kSteps, context));
}

}  // namespace

Decision PlanPod(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  if (!IsSizedAsAWhole(pod, inputs)) return PlanContainers(pod, inputs, now);
  // Another webhook may have added a container since an earlier call sized the pod without it.
  const v1::Pod start = inputs.trigger == Trigger::kAdmission ? WithTemplatesRequests(pod) : pod;
  Decision decision =
      PlanContainers(AsOneContainer(start), InputsForOneContainer(start, inputs), now);
  v1::Pod planned = decision.resizes ? WithPodLevelOf(decision.pod.value(), start, inputs) : start;
  decision.resizes = Resizes(pod, planned);
  decision.pod = decision.resizes ? std::optional(std::move(planned)) : std::nullopt;
  return decision;
}

Draft WantedSizes(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now, Holds holds) {
  return RunUntilJudged(kSteps, {pod, inputs, now}, std::move(holds));
}

}  // namespace snug::planner
