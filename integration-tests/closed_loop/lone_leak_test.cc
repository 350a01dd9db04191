#include "integration-tests/closed_loop/closed_loop.h"
#include "libs/base/time.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::Not;
using testing::StartsWith;

class LoneLeakTest : public ClosedLoopTest {
 protected:
  // Three pods with a day of history, of which the first has then leaked for four hours.
  void NameALeak(const std::string& mode = "InPlace") {
    demand[""] = Uses("10m/200Mi");
    Deploy({.replicas = 3, .sizes = "100m/4Gi"}, {.mode = mode});
    Run(absl::Hours(26), absl::Hours(1));
    Run(absl::Minutes(20));
    demand["web-0"] = Leak(400);
    Delete("web-0");
    Run(absl::Hours(4), absl::Minutes(5));
    ASSERT_THAT(Condition("UseFillsLimit"), StartsWith("Leak"));
  }
};

TEST_F(LoneLeakTest, ALeakWithoutALimitInflatesNoOtherReplica) {
  demand[""] = Uses("10m/200Mi");
  Deploy({.replicas = 3, .sizes = "100m/256Mi"});
  RunADay();
  Delete("web-0");
  demand["web-0"] = Leak(400);
  for (int hour = 0; hour < 40; ++hour) {
    Run(absl::Hours(1), absl::Minutes(hour < 4 ? 2 : 15));
    ASSERT_LE(Request("web-1", "memory"), Q("600Mi")) << hour;
  }
  EXPECT_LE(Request("web-1", "memory"), Q("420Mi"));
  EXPECT_THAT(Condition("UseFillsLimit"), StartsWith("Leak"));
  EXPECT_THAT(events, Contains("web-0: UseFillsLimit"));
  EXPECT_THAT(events, Not(Contains("web-1: UseFillsLimit")));

  // Once it stays where it is, that is its need.
  demand["web-0"] = Uses("10m/16Gi");
  Run(absl::Hours(60), absl::Hours(1));
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
  EXPECT_GE(Request("web-0", "memory"), Q("16Gi"));
}

TEST_F(LoneLeakTest, ARollbackHoldsBesideALeak) {
  NameALeak();
  Run(absl::Minutes(30));
  ASSERT_LT(Request("web-1", "memory"), Q("1Gi"));
  api.Edit(apis::kSizingRecord, "statefulset-web",
           R"({"spec": {"undos": [{"container": "app", "why": "lost readiness", "undoneAt": ")" +
               FormatSeconds(clock.Now()) + R"(", "least": {"requests": {"memory": "3Gi"}}}]}})");
  Run(absl::Minutes(30));
  EXPECT_EQ(Request("web-1", "memory"), Q("3Gi"));
}

TEST_F(LoneLeakTest, ALeaderThatNeedsMoreIsNoLeak) {
  demand = {{"", Uses("10m/200Mi")}, {"web-0", Uses("10m/600Mi")}};
  Deploy({.replicas = 2, .sizes = "100m/256Mi"});
  Run(absl::Hours(3), absl::Minutes(10));
  demand["web-0"] = Uses("10m/3Gi");
  Run(absl::Hours(3), absl::Minutes(10));
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
  EXPECT_GE(Request("web-0", "memory"), Q("3Gi"));
}

TEST_F(LoneLeakTest, ALeaderThatGrowsForAWhileIsLearnedOnceItLevelsOff) {
  demand = {{"", Uses("10m/200Mi")}, {"web-0", Uses("10m/600Mi")}};
  Deploy({.replicas = 2, .sizes = "100m/256Mi"});
  RunADay();
  for (const char* use : {"10m/760Mi", "10m/1100Mi"}) {
    demand["web-0"] = Uses(use);
    Run(absl::Minutes(20), absl::Minutes(5));
  }
  Run(absl::Hours(2), absl::Minutes(5));
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
  EXPECT_GE(Request("web-0", "memory"), Q("1100Mi"));
}

TEST_F(LoneLeakTest, ALeakThatTakesDaysToDoubleIsNamedAllTheSame) {
  demand = {{"", Uses("10m/200Mi")}, {"web-0", Leak(10)}};
  Deploy({.replicas = 2, .sizes = "100m/256Mi"});
  Run(absl::Hours(6 * 24), absl::Hours(2));
  EXPECT_THAT(Condition("UseFillsLimit"), StartsWith("Leak"));
  EXPECT_LE(Request("web-1", "memory"), Q("600Mi"));
}

TEST_F(LoneLeakTest, MemoryThatIsGivenBackWithoutARestartWasNoLeak) {
  demand = {{"", Uses("10m/200Mi")}, {"web-0", Leak(400)}};
  Deploy({.replicas = 2, .sizes = "100m/256Mi"});
  Run(absl::Hours(4), absl::Minutes(10));
  EXPECT_THAT(Condition("UseFillsLimit"), StartsWith("Leak"));
  demand.erase("web-0");
  Run(absl::Minutes(10));
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
}

TEST_F(LoneLeakTest, TheOthersStopGrowingBeforeTheLeakIsNamed) {
  demand[""] = Uses("10m/200Mi");
  Deploy({.replicas = 2, .sizes = "100m/256Mi"});
  RunADay();
  Quantity held;
  for (const char* use : {"10m/450Mi", "10m/580Mi", "10m/730Mi", "10m/880Mi"}) {
    demand["web-0"] = Uses(use);
    Run(absl::Minutes(30), absl::Minutes(2));
    if (use == absl::string_view("10m/580Mi")) held = Request("web-1", "memory");
  }
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
  EXPECT_EQ(Request("web-1", "memory"), held);
}

TEST_F(LoneLeakTest, ASteadyLeaderKeepsNoNewPodFromTheAdvice) {
  demand = {{"", Uses("10m/600Mi")}, {"web-0", Uses("10m/2000Mi")}};
  Deploy({.replicas = 3, .sizes = "100m/256Mi"}, {.mode = "Initial"});
  Run(absl::Hours(2), absl::Minutes(5));
  Delete("web-1");
  EXPECT_GE(Request("web-1", "memory"), Q("2000Mi"));
}

TEST_F(LoneLeakTest, DeletingThePodThatLeaksGrowsNoOtherAndEndsTheVerdictInTime) {
  NameALeak();
  const Quantity held = Request("web-1", "memory");
  EXPECT_LE(held, Q("450Mi"));
  demand.erase("web-0");
  Delete("web-0");
  Run(absl::Hours(12), absl::Minutes(20));
  EXPECT_LE(Request("web-1", "memory"), held);
  RunADay();
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
}

TEST_F(LoneLeakTest, AReplacementThatIsSteadyAtAHighLevelIsLearned) {
  NameALeak();
  demand["web-0"] = Uses("10m/1250Mi");
  Delete("web-0");
  Run(absl::Hours(10), absl::Minutes(20));
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
  EXPECT_GE(Request("web-0", "memory"), Q("1250Mi"));
}

TEST_F(LoneLeakTest, AVerdictLeadsToNoRoundOfEvictionsAfterAnother) {
  NameALeak("Initial");
  demand["web-0"] = Uses("10m/1250Mi");
  api.Edit(apis::kVerticalPodAutoscaler, "web",
           R"({"spec": {"updatePolicy": {"updateMode": "Recreate"}}})");
  Run(absl::Hours(5), absl::Minutes(2));
  EXPECT_LE(evictions, 3);
}

TEST_F(LoneLeakTest, AJobsUnevenRunIsLearned) {
  demand = {{"", Uses("10m/200Mi")}, {"web-0", Leak(400)}};
  Deploy({.kind = "Job",
          .replicas = 2,
          .sizes = "100m/256Mi",
          .pod = R"({"spec": {"restartPolicy": "Never"}})"});
  Run(absl::Hours(5), absl::Minutes(10));
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
  Delete("web-0");
  EXPECT_GE(Request("web-0", "memory"), Q("1700Mi"));
}

}  // namespace
}  // namespace snug::test
