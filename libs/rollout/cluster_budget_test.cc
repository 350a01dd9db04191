#include "libs/rollout/cluster_budget.h"

#include <gmock/gmock.h>

#include "libs/rollout/budget_annotations.h"
#include "libs/settings/settings.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class ClusterBudgetTest : public testing::Test {
 protected:
  // Of a hundred new workloads. Without `ns`, each is in a namespace of its own.
  int Granted(const std::string& ns = "") {
    int count = 0;
    for (int i = 0; i < 100; ++i) {
      const std::string name = std::to_string(++workloads);
      if (SpendRestart(state, defaults, {ns.empty() ? name : ns, name}, now)) ++count;
    }
    return count;
  }

  void Undo(const std::string& ns, const std::vector<std::string>& names) {
    for (const std::string& name : names) CountRollback(state, defaults, {ns, name}, now);
  }

  const v1::Settings& defaults = *settings::Defaults();
  rollout::ClusterBudgetState state;
  absl::Time now = kNow;
  int workloads = 0;
};

TEST_F(ClusterBudgetTest, ManyDuePodsRestartAtTheBudgetsPace) {
  EXPECT_EQ(Granted(), 10);
  now += absl::Seconds(15);
  // None of them is back yet.
  EXPECT_EQ(Granted(), 0);
  state.recovering.clear();
  EXPECT_EQ(Granted(), 3);
}

TEST_F(ClusterBudgetTest, ANamespaceWhosePodsNeverComeBackLeavesPlacesForOthers) {
  EXPECT_EQ(Granted("tenant"), 5);
  now += absl::Minutes(1);
  EXPECT_EQ(Granted("tenant"), 0);
  EXPECT_FALSE(WaitsForSlowRecovery(state, defaults, {"tenant", "web"}, now));
  now += absl::Minutes(1);
  EXPECT_TRUE(WaitsForSlowRecovery(state, defaults, {"tenant", "web"}, now));
  EXPECT_FALSE(WaitsForSlowRecovery(state, defaults, {"shop", "web"}, now));
  EXPECT_EQ(Granted("shop"), 3);
  EXPECT_EQ(Granted(), 2);
  // A workload that has a place goes on.
  EXPECT_TRUE(SpendRestart(state, defaults, {"tenant", "1"}, now));
}

TEST_F(ClusterBudgetTest, ANamespaceThatAsksTenTimesAsOftenLeavesAnotherAThirdOfTheRate) {
  int theirs = 0;
  int ours = 0;
  for (int second = 0; second < 3600; ++second, now += absl::Seconds(1)) {
    state.recovering.clear();
    theirs += SpendRestart(state, defaults, {"tenant", "web"}, now) ? 1 : 0;
    if (second % 10 == 9) ours += SpendRestart(state, defaults, {"shop", "web"}, now) ? 1 : 0;
  }
  // Not a half: of the seven restarts that the two owe at a time, the quicker has the odd one.
  EXPECT_GT(ours * 3, ours + theirs);
  EXPECT_THAT(ours + theirs, testing::AllOf(testing::Ge(720), testing::Le(730)));
}

TEST_F(ClusterBudgetTest, ARefundLeavesTheOthersRestartsPaidFor) {
  ASSERT_TRUE(SpendRestart(state, defaults, {"shop", "web"}, now));
  const rollout::ClusterBudgetState before = state;
  ASSERT_TRUE(SpendRestart(state, defaults, {"tenant", "web"}, now));
  RefundRestart(state, defaults, {"tenant", "web"}, /*was_recovering=*/false);
  EXPECT_EQ(state, before);
}

TEST_F(ClusterBudgetTest, UndosInFiveWorkloadsWithinAnHourStopOnlyTheirNamespace) {
  Undo("tenant", {"old"});
  now += absl::Hours(1);
  Undo("tenant", {"a", "a", "b", "c", "d"});
  EXPECT_THAT(state.shrinking_stopped_in, IsEmpty());
  Undo("tenant", {"e"});
  EXPECT_THAT(state.shrinking_stopped_in, ElementsAre(Pair("tenant", now + absl::Hours(6))));
  for (int i = 0; i < 100; ++i) Undo("tenant", {std::to_string(i)});
  EXPECT_LT(state.shrinking_stopped_until, kNow);

  now += absl::Hours(6);
  Undo("shop", {"web"});
  EXPECT_THAT(state.shrinking_stopped_in, IsEmpty());
}

TEST_F(ClusterBudgetTest, UndosInFiveNamespacesStopAllShrinking) {
  Undo("tenant", {"a", "b", "c", "d", "e"});
  for (const char* ns : {"a", "b", "c"}) Undo(ns, {"web"});
  EXPECT_LT(state.shrinking_stopped_until, kNow);
  Undo("d", {"web"});
  EXPECT_EQ(state.shrinking_stopped_until, kNow + absl::Hours(6));
  EXPECT_THAT(state.shrinking_stopped_in, IsEmpty());
}

TEST_F(ClusterBudgetTest, TheStateIsStoredWhole) {
  Granted("shop");
  Undo("tenant", {"a", "b", "c", "d", "e"});
  const JsonDocument lease = Parsed(BudgetStatePatch(Parsed("{}").root(), state));
  EXPECT_EQ(rollout::BudgetStateOf(lease.root()), state);

  state.shrinking_stopped_in.clear();
  const JsonDocument lifted = Parsed(BudgetStatePatch(lease.root(), state));
  EXPECT_THAT(lifted["metadata"]["annotations"].Dump(),
              testing::HasSubstr(R"("snug.dev/shrinking-stopped-in":null)"));
}

}  // namespace
}  // namespace snug::test
