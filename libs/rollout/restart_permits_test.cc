#include "libs/rollout/restart_permits.h"

#include "libs/planner/testing/planner_fixture.h"

namespace snug::test {
namespace {

class RestartPermitsTest : public PlannerFixture {
 protected:
  void Start(int count) {
    replicas = count;
    for (int i = 0; i < count; ++i) Add("1/1Gi");
  }

  v1::Pod& Add(absl::string_view sizes) {
    v1::Pod& pod = pods.emplace_back(RunningPod(sizes));
    pod.mutable_meta()->set_uid(std::to_string(++created));
    return pod;
  }

  // Every pod that is due asks. Returns how many may go, and removes them.
  int Evict() {
    rollout::Siblings siblings{.replicas = replicas, .is_due = [](const v1::Pod& pod) {
                                 return Show(pod.containers(0).resources()) == "1/1Gi";
                               }};
    for (const v1::Pod& pod : pods) siblings.pods.push_back(std::make_shared<v1::Pod>(pod));
    if (record.has_round()) UpdateRound(*record.mutable_round(), siblings, Inputs(), now);
    return static_cast<int>(std::erase_if(pods, [&](const v1::Pod& pod) {
      if (!siblings.is_due(pod)) return false;
      const rollout::PermitAnswer answer = RequestRestartPermit(pod, siblings, Inputs(), now);
      if (answer.round) *record.mutable_round() = *answer.round;
      if (answer.wait) why = answer.wait->detail;
      return !answer.wait;
    }));
  }

  std::vector<v1::Pod> pods;
  int replicas = 0;
  int created = 0;
  std::string why;
};

TEST_F(RestartPermitsTest, OneGoesFirstAndThenAsManyAsTheToleranceAllows) {
  Start(5);
  EXPECT_EQ(Evict(), 1);
  EXPECT_EQ(Evict(), 0);
  Add("2/2Gi").set_ready(false);
  EXPECT_EQ(Evict(), 0);
  pods.back().set_ready(true);
  EXPECT_EQ(Evict(), 2);
  Add("2/2Gi");
  Add("2/2Gi").set_ready(false);
  EXPECT_EQ(Evict(), 1);
}

TEST_F(RestartPermitsTest, CountsPodsThatAreNotReadyForOtherReasons) {
  Start(2);
  pods.pop_back();
  Add("2/2Gi").set_ready(false);
  EXPECT_EQ(Evict(), 0);
  EXPECT_EQ(why, "only 1 of 2 pods are ready");
}

TEST_F(RestartPermitsTest, ASingleReplicaStaysUnlessMinReplicasSaysOtherwise) {
  Start(1);
  EXPECT_EQ(Evict(), 0);
  EXPECT_THAT(why, testing::HasSubstr("minReplicas of 2"));
  policy.set_min_replicas(1);
  EXPECT_EQ(Evict(), 1);
}

TEST_F(RestartPermitsTest, AWorkloadThatStatesNoReplicasStillHasABudget) {
  Start(4);
  rollout::Siblings siblings;
  for (const v1::Pod& pod : pods) siblings.pods.push_back(std::make_shared<v1::Pod>(pod));
  *record.mutable_round() = RequestRestartPermit(pods[0], siblings, Inputs(), now).round.value();
  EXPECT_FALSE(RequestRestartPermit(pods[0], siblings, Inputs(), now).wait);
  EXPECT_TRUE(RequestRestartPermit(pods[1], siblings, Inputs(), now).wait);
}

TEST_F(RestartPermitsTest, AReplacementThatComesBackUnchangedStopsEvictionsForAnHour) {
  Start(4);
  Evict();
  Add("1/1Gi");
  Advise("300m/500Mi");
  EXPECT_EQ(Evict(), 0);
  EXPECT_THAT(why, testing::HasSubstr("is the webhook reachable?"));
  now += absl::Minutes(59);
  EXPECT_EQ(Evict(), 0);
  now += absl::Minutes(1);
  EXPECT_EQ(Evict(), 1);
}

TEST_F(RestartPermitsTest, KatalystReplacesOnePodAtATime) {
  policy.mutable_katalyst();
  Start(5);
  Evict();
  Add("2/2Gi");
  EXPECT_EQ(Evict(), 1);
}

}  // namespace
}  // namespace snug::test
