#include "libs/planner/actions/evict.h"

#include "libs/planner/testing/planner_fixture.h"
#include "libs/workloads/kinds.h"

namespace snug::test {
namespace {

class EvictTest : public PlannerFixture {
 protected:
  EvictTest() { policy.set_mode(v1::UPDATE_MODE_RECREATE); }

  // It runs with 100m/1Gi, and its spec asks for the advice.
  static v1::Pod Resizing() {
    v1::Pod pod = RunningPod("296m/511772986");
    *pod.mutable_containers(0)->mutable_original() =
        *pod.mutable_containers(0)->mutable_in_force() = Sizes("100m/1Gi");
    return pod;
  }
};

TEST_F(EvictTest, SaysWhatTheNewPodWillGet) {
  EXPECT_EQ(
      Plan(RunningPod("1/1Gi")).Explain(),
      "app: from cpu 1, memory 1Gi to cpu 296m, memory 511772986 in a new pod, as web advises");
  EXPECT_EQ(Planned(Admitted(RunningPod("1/1Gi"))), "NearAdvice");
}

TEST_F(EvictTest, ObeysAnyHoldOnAdviceOrOnShrinks) {
  const auto evicts = [&](absl::string_view sizes, planner::Scope held) {
    planner::Draft draft{.pod = RunningPod(sizes)};
    draft.holds.Add({.scope = held});
    planner::Evict({RunningPod(sizes), Inputs(), now}, draft);
    return draft.facts.evicts;
  };
  EXPECT_TRUE(evicts("1/1Gi", planner::Scope::kBoost));
  EXPECT_FALSE(evicts("1/1Gi", planner::Scope::kShrinks));
  EXPECT_TRUE(evicts("100m/100Mi", planner::Scope::kShrinks));
  EXPECT_FALSE(evicts("100m/100Mi", planner::Scope::kAdvice));
  EXPECT_FALSE(evicts("100m/100Mi", planner::Scope::kAdvisedSizes));
}

TEST_F(EvictTest, InterruptsNoRunOfAJobInAnyGroup) {
  v1::Pod pod = RunningPod("1/1Gi");
  for (const char* group : {"batch", "batch.volcano.sh"}) {
    *pod.mutable_meta()->mutable_controller() = workloads::Ref("Job", "train", group);
    EXPECT_EQ(Planned(pod), "UpdateMode") << group;
  }
}

TEST_F(EvictTest, ABestEffortPodIsEvictedOnlyIfTheModeAllows) {
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE);
  EXPECT_EQ(Planned("-/-"), "QosClass");
  EXPECT_EQ(AdmittedSize("-/-"), "296m/511772986");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  EXPECT_EQ(Planned("-/-"), "Evicted");
}

TEST_F(EvictTest, NeverEvictsIntoASizeThatNoNodeHas) {
  Advise("-/10Gi");
  inputs.headroom = [](const planner::Growth&) {
    return planner::Ceilings{
        {.resource = Resource::kMemory, .most = Q("7Gi"), .reason = Reason::kNodeSize}};
  };
  EXPECT_THAT(Plan(RunningPod("-/1Gi")).Explain(),
              testing::HasSubstr("to cpu none, memory 7Gi in a new pod"));
  EXPECT_EQ(Planned(Admitted(RunningPod("-/1Gi"))), "NodeSize");
  EXPECT_EQ(Planned("-/6900Mi"), "NodeSize");
}

TEST_F(EvictTest, ARaiseAfterThrottlingMayTakeTheQuotaThatIsKeptForAnHpa) {
  inputs.resource_quotas = {std::make_shared<v1::ResourceQuota>()};
  inputs.headroom = [](const planner::Growth& growth) {
    if (growth.rescues || growth.trigger == Trigger::kAdmission) return planner::Ceilings();
    return planner::Ceilings{
        {.resource = Resource::kCpu, .most = Q("100m"), .reason = Reason::kResourceQuota}};
  };
  EXPECT_EQ(Planned("100m/1Gi 300m/-"), "ResourceQuota");
  v1::Rescue& raise = *record.add_cpu_raises();
  raise.set_name("app");
  raise.set_killed_unix_seconds(Seconds());
  *raise.mutable_least() = Sizes("300m/- 600m/-");
  EXPECT_EQ(Planned("100m/1Gi 300m/-"), "Evicted");
}

TEST_F(EvictTest, NeverEvictsForAReplacementThatIsFartherFromTheTarget) {
  const v1::Pod sized = Admitted(RunningPod("1/1Gi"));
  now += absl::Hours(24);
  inputs.shrinking_stopped_until = absl::InfiniteFuture();
  EXPECT_FALSE(Plan(sized).evicts);
  inputs.shrinking_stopped_until = now;
  Advise("4/511772986");
  const v1::Pod large = Admitted(RunningPod("1/1Gi"));
  Advise("5/511772986");
  inputs.headroom = [](const planner::Growth& growth) {
    EXPECT_EQ(growth.wanted->meta().uid(), "");
    return planner::Ceilings{
        {.resource = Resource::kCpu, .most = Q("2"), .reason = Reason::kResourceQuota}};
  };
  EXPECT_EQ(Planned(large), "ResourceQuota");
}

TEST_F(EvictTest, ALittleGrowthDoesNotLetAShrinkSkipItsTrial) {
  record.mutable_canary()->set_pod_uid("another");
  record.mutable_canary()->set_started_unix_seconds(Seconds() - 60);
  EXPECT_EQ(Planned("295m/4Gi"), "OnTrial");
  EXPECT_EQ(Planned("100m/4Gi"), "Evicted");
}

TEST_F(EvictTest, APodThatNoNodeHasTakenForLongFollowsTheAdviceToo) {
  v1::Pod pod = RunningPod("8/8Gi 8/8Gi");
  pod.set_phase(v1::POD_PHASE_PENDING);
  pod.set_ready(false);
  pod.mutable_meta()->set_created_unix_seconds(Seconds());
  EXPECT_EQ(Planned(pod), "NotRunning");
  now += absl::Minutes(6);
  EXPECT_EQ(Planned(pod), "Evicted");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE);
  EXPECT_EQ(Planned(pod), "1/511772986 1/511772986");
}

TEST_F(EvictTest, AJobsRunIsSizedOnlyAtCreation) {
  v1::Pod pod = RunningPod("1/1Gi");
  pod.mutable_meta()->mutable_controller()->set_kind("Job");
  for (const v1::UpdateMode mode :
       {v1::UPDATE_MODE_RECREATE, v1::UPDATE_MODE_IN_PLACE_OR_RECREATE}) {
    policy.set_mode(mode);
    EXPECT_EQ(Planned(pod), "UpdateMode");
    EXPECT_EQ(Show(Admitted(pod).containers(0).resources()), "296m/511772986");
  }
}

TEST_F(EvictTest, SparesASleeperAStaleViewAndAContainerThatAdmissionDidNotSee) {
  v1::Pod pod = RunningPod("1/1Gi 1/1Gi");
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  EXPECT_FALSE(Plan(pod).evicts);
  pod = RunningPod("1/1Gi");
  pod.add_observed_containers("other");
  EXPECT_EQ(Planned(pod), "NearAdvice");
  inputs.stale = true;
  EXPECT_EQ(Planned("100m/64Mi"), "StaleView");
}

TEST_F(EvictTest, EvictionRequirementsHoldBackEvictionsAndResizes) {
  policy.add_change_requirements()->add_resources("cpu");
  EXPECT_EQ(Planned("290m/490Mi"), "UpdateMode");
  EXPECT_EQ(Planned("400m/490Mi"), "Evicted");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE);
  EXPECT_EQ(Planned("290m/490Mi"), "UpdateMode");
}

TEST_F(EvictTest, AFullNodeLeadsToAnEvictionOnlyAfterAWaitAndIfAnotherHasRoom) {
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  v1::Pod pod = RunningPod("100m/64Mi");
  pod.set_node_name("node");
  LeaveOnNode("100m/64Mi");
  record.add_starved()->set_pod_uid(pod.meta().uid());
  record.mutable_starved(0)->set_since_unix_seconds(Seconds());
  now += absl::Minutes(5) - absl::Seconds(1);
  EXPECT_EQ(Planned(pod), "NodeFull");
  now += absl::Seconds(1);
  EXPECT_EQ(Planned(pod), "Evicted");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE);
  EXPECT_EQ(Planned(pod), "NodeFull");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  inputs.can_be_placed = [](const v1::Pod&) { return false; };
  EXPECT_FALSE(Plan(pod).evicts);
  EXPECT_THAT(Plan(pod).Explain(), testing::HasSubstr("no node is known to have room"));
}

TEST_F(EvictTest, FallsBackOnAnEvictionInAClusterThatCannotResize) {
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  inputs.cluster_resizes = false;
  EXPECT_EQ(Planned("1/1Gi"), "Evicted");
  EXPECT_EQ(Planned("290m/490Mi"), "CannotResize");
}

}  // namespace
}  // namespace snug::test
