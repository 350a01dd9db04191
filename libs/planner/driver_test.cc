#include "libs/planner/driver.h"

#include <gmock/gmock.h>

#include "libs/planner/conditions.h"
#include "libs/testing/builders.h"

namespace snug::planner {
namespace {

using test::kNow;

Quantity CpuOf(const v1::Pod& pod) {
  return SizeOf(pod.containers(0).resources(), Resource::kCpu).request.value();
}

// Each round gets one CPU nearer to three.
void StepUp(const PlanContext& /*context*/, Draft& draft) {
  if (draft.holds.Has(Scope::kAdvice) || draft.holds.Has(Scope::kPolicy)) return;
  SetSize(*draft.pod.mutable_containers(0)->mutable_resources(), Resource::kCpu,
          {.request = std::min(CpuOf(draft.pod) + test::Q("1"), test::Q("3"))});
}

template <Scope kScope>
Verdict HoldAlways(const PlanContext& context, const Draft& /*draft*/) {
  return HoldBack(kScope, Reason::kPaused, "held", context.now + absl::Hours(1));
}

void Sign(const PlanContext& /*context*/, Draft& draft) {
  draft.Note({Reason::kNearAdvice, "", "acted"});
}

Draft Drive(std::initializer_list<Step> steps) {
  return RunSteps(steps, {test::RunningPod("1/-"), {}, kNow});
}

std::string Said(const Draft& draft) { return Decision{.remarks = draft.remarks}.Explain(); }

TEST(DriverTest, DraftsToAFixedPointAndActsOnce) {
  const Draft draft = Drive({Target(Always, StepUp), Action(Always, Sign)});
  EXPECT_EQ(CpuOf(draft.pod), test::Q("3"));
  EXPECT_EQ(Said(draft), "acted");
}

TEST(DriverTest, AHoldMakesTheDraftAgainAndSaysUntilWhen) {
  const Draft draft = Drive({Target(Always, StepUp), Gate(Always, HoldAlways<Scope::kAdvice>)});
  EXPECT_EQ(CpuOf(draft.pod), test::Q("1"));
  EXPECT_EQ(draft.facts.held_until, kNow + absl::Hours(1));
}

TEST(DriverTest, GatesThatNeverLetGoStillEnd) {
  const Draft draft = Drive({Target(Always, StepUp), Gate(Always, HoldAlways<Scope::kShrinks>),
                             Gate(Always, HoldAlways<Scope::kPolicy>), Action(Always, Sign)});
  EXPECT_EQ(CpuOf(draft.pod), test::Q("1"));
  EXPECT_EQ(Said(draft), "held; acted");
}

TEST(DriverTest, AHoldOnTheTargetsLetsTheActionsRunAndOneOnThePodDoesNot) {
  EXPECT_EQ(Said(Drive({Gate(Always, HoldAlways<Scope::kTargets>), Target(Always, StepUp),
                        Action(Always, Sign)})),
            "held; acted");
  const Draft draft =
      Drive({Gate(Always, HoldAlways<Scope::kPod>), Target(Always, StepUp), Action(Always, Sign)});
  EXPECT_EQ(Said(draft), "held");
  EXPECT_EQ(CpuOf(draft.pod), test::Q("1"));
}

TEST(DriverTest, AGateBelongsBeforeTheTargetsOrAfterABound) {
  const Step gate = Gate(Always, HoldAlways<Scope::kAdvice>);
  const Step target = Target(Always, StepUp);
  const Step bound = Bound(Always, StepUp);
  const Step action = Action(Always, Sign);
  EXPECT_TRUE(HasGatesInPlace(std::array{action, gate, target, bound, gate, gate, action}));
  EXPECT_FALSE(HasGatesInPlace(std::array{target, gate, bound}));
  EXPECT_FALSE(HasGatesInPlace(std::array{target, bound, action, gate, action}));
}

TEST(DriverTest, SkipsAStepThatDoesNotApply) {
  EXPECT_EQ(CpuOf(Drive({Target(UnderVpa, StepUp)}).pod), test::Q("1"));
}

}  // namespace
}  // namespace snug::planner
