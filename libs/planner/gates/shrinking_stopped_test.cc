#include "libs/planner/testing/planner_fixture.h"

namespace snug::test {
namespace {

using ShrinkingStoppedTest = PlannerFixture;

TEST_F(ShrinkingStoppedTest, HoldsShrinksUntilTheStopEndsAndLetsGrowthPass) {
  inputs.shrinking_stopped_until = now + absl::Hours(1);
  EXPECT_EQ(Planned("1/1Gi"), "ShrinkingStopped");
  EXPECT_EQ(Planned("100m/1Gi"), "296m/1Gi");
  now = Plan(RunningPod("1/1Gi")).held_until;
  EXPECT_EQ(now, inputs.shrinking_stopped_until);
  EXPECT_EQ(Planned("1/1Gi"), "296m/511772986");
}

}  // namespace
}  // namespace snug::test
