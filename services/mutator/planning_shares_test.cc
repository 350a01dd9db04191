#include "services/mutator/planning_shares.h"

#include <gmock/gmock.h>

namespace snug::mutator {
namespace {

// Offers pods back to back for a minute, and returns the time that went into their plans.
absl::Duration TimeSpent(PlanningShares& shares, absl::Duration cost, absl::Duration spacing) {
  absl::Duration spent;
  for (absl::Duration at; at < absl::Minutes(1); at += spacing) {
    if (!shares.MayPlan("huge", Instant(at))) continue;
    at += cost;
    spent += cost;
    shares.Charge("huge", cost, Instant(at));
    EXPECT_TRUE(shares.MayPlan("shop", Instant(at)));
  }
  return spent;
}

TEST(PlanningSharesTest, CostlyPodsGetAQuarterOfTheTimeAndSpoilNoOtherNamespace) {
  PlanningShares shares;
  const absl::Duration spent = TimeSpent(shares, absl::Milliseconds(100), absl::Milliseconds(1));
  EXPECT_GE(spent, absl::Seconds(15));
  EXPECT_LE(spent, absl::Seconds(16));
  EXPECT_TRUE(shares.MayPlan("huge", Instant(absl::Seconds(61))));
}

TEST(PlanningSharesTest, AThousandOrdinaryPodsASecondAreAllPlanned) {
  PlanningShares shares;
  EXPECT_EQ(TimeSpent(shares, absl::Microseconds(100), absl::Microseconds(900)), absl::Seconds(6));
}

}  // namespace
}  // namespace snug::mutator
