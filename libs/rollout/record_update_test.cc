#include "libs/rollout/record_update.h"

#include "google/protobuf/util/message_differencer.h"
#include "libs/apis/sizing_record.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;

// Plays the scaler and a kubelet that applies everything at once.
class RecordUpdateTest : public PlannerFixture {
 protected:
  void Start(int replicas, absl::string_view sizes) {
    for (int i = 0; i < replicas; ++i) {
      v1::Pod& pod = pods.emplace_back(RunningPod(sizes));
      pod.mutable_meta()->set_uid(std::to_string(i));
      pod.mutable_containers(0)->set_running_unix_seconds(pod.started_unix_seconds());
    }
    inputs.memory_in_use_bytes["app"] = 1;
  }

  void RecordUpdate() {
    rollout::Siblings siblings{.signs_of = signs_of};
    for (const v1::Pod& pod : pods) siblings.pods.push_back(std::make_shared<v1::Pod>(pod));
    record = UpdateRecord(siblings, killed, Inputs(), now).record;
  }

  std::vector<std::string> After(absl::Duration wait = absl::ZeroDuration()) {
    now += wait;
    RecordUpdate();
    std::vector<std::string> sizes;
    for (v1::Pod& pod : pods) {
      const planner::Decision decision = Plan(pod);
      if (!decision.canary.empty()) *record.mutable_canary() = StartCanary(pod, decision, now);
      pod = decision.pod.value_or(pod);
      sizes.push_back(Show(pod.containers(0).resources()));
    }
    RecordUpdate();
    return sizes;
  }

  void Kill(size_t pod) {
    now += absl::Seconds(2);
    pods.at(pod).mutable_containers(0)->mutable_oom_kill()->set_killed_unix_seconds(Seconds());
  }

  std::vector<v1::Pod> pods;
  PodList killed;
  rollout::SignsLookup signs_of = rollout::Siblings().signs_of;
};

TEST_F(RecordUpdateTest, EachKillDoublesItsPodsLimitOnceWithoutAnyAdvice) {
  policy.clear_status();
  Start(2, "-/50Mi -/100Mi");
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("-/100Mi -/200Mi", "-/50Mi -/100Mi"));
  EXPECT_THAT(After(absl::Minutes(1)), ElementsAre("-/100Mi -/200Mi", "-/50Mi -/100Mi"));
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("-/200Mi -/400Mi", "-/50Mi -/100Mi"));
  EXPECT_THAT(After(absl::Minutes(15)), testing::Each("-/200Mi -/400Mi"));
  EXPECT_EQ(AdmittedSize("-/50Mi -/100Mi"), "-/200Mi -/400Mi");
}

TEST_F(RecordUpdateTest, AKillFarAboveMeasuredUseRaisesNoRequestEvenUnderTheRatio) {
  Advise("-/400Mi");
  Start(1, "-/400Mi -/6Gi");
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("-/400Mi -/12Gi"));
}

TEST_F(RecordUpdateTest, ARequestThatAKillRaisesDoesNotMultiplyTheLimit) {
  policy.clear_status();
  Start(1, "-/400Mi -/6Gi");
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("-/6Gi -/12Gi"));
}

TEST_F(RecordUpdateTest, TheLastMebibyteOfARescueFollowsOnceTheRestIsInForce) {
  policy.clear_status();
  Start(1, "-/100Mi -/100Mi");
  *pods[0].mutable_containers(0)->mutable_in_force() = Sizes("-/100Mi -/100Mi");
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("-/100Mi -/199Mi"));
  // A kill before that does not compound.
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("-/100Mi -/199Mi"));
  *pods[0].mutable_containers(0)->mutable_in_force() = Sizes("-/100Mi -/199Mi");
  EXPECT_THAT(After(), ElementsAre("-/100Mi -/200Mi"));
}

TEST_F(RecordUpdateTest, AContainerThatDiesAtOnceGetsOneRaiseAndThenANewPodOrAWarning) {
  policy.clear_status();
  Start(2, "1/32Mi 1/32Mi");
  pods[0].set_ready(false);
  // Times are in whole seconds, so an instant is sometimes one.
  for (const int lived : {0, 1, 0, 1, 1, 0}) {
    Kill(0);
    pods[0].mutable_containers(0)->mutable_oom_kill()->set_started_unix_seconds(Seconds() - lived);
    EXPECT_THAT(After(), ElementsAre("1/64Mi 1/64Mi", "1/32Mi 1/32Mi"));
    pods[0].mutable_meta()->set_generation(3);
  }
  EXPECT_EQ(Planned(pods[0]), "CannotResize");
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  EXPECT_EQ(Planned(pods[0]), "Evicted");
  EXPECT_EQ(Planned(pods[1]), "NoAdvice");
  v1::Pod fresh = RunningPod("1/32Mi 1/32Mi");
  fresh.mutable_meta()->clear_uid();
  EXPECT_EQ(Show(Admitted(fresh).containers(0).resources()), "1/64Mi 1/64Mi");
}

TEST_F(RecordUpdateTest, KillsThatNeverEndStopAtEightTimesTheFirstLimitAndAreTakenBack) {
  policy.clear_status();
  Start(1, "1/16Mi 1/16Mi");
  for (int kill = 0; kill < 10; ++kill) {
    Kill(0);
    After();
  }
  EXPECT_THAT(After(), ElementsAre("1/128Mi 1/128Mi"));
  EXPECT_EQ(Planned(pods[0]), "UseFillsLimit");
  EXPECT_THAT(After(absl::Hours(1)), ElementsAre("1/16Mi 1/16Mi"));
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("1/16Mi 1/16Mi"));
}

TEST_F(RecordUpdateTest, ARescueStandsForEightDaysAndItsRequestUntilThereIsAdvice) {
  Advise("-/100Mi");
  Start(1, "-/50Mi -/100Mi");
  policy.set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  Kill(0);
  After();
  After(absl::Minutes(15));
  Advise("-/40Mi");
  EXPECT_THAT(After(absl::Minutes(59)), ElementsAre("-/100Mi -/200Mi"));
  EXPECT_THAT(After(absl::Minutes(1)), ElementsAre("-/40Mi -/200Mi"));
  After(absl::Minutes(2));
  After(absl::Minutes(15));
  EXPECT_THAT(After(absl::Hours(8 * 24)), ElementsAre("-/40Mi -/100Mi"));
  After(absl::Minutes(2));
  After(absl::Minutes(15));
  EXPECT_TRUE(rollout::IsEmpty(record));
}

TEST_F(RecordUpdateTest, WhatHasExpiredInARecordDoesNothingEvenBeforeItIsRemoved) {
  policy.clear_status();
  record.add_rescues()->set_name("app");
  *record.mutable_rescues(0)->mutable_least() = Sizes("-/200Mi -/200Mi");
  record.mutable_rescues(0)->set_killed_unix_seconds(Seconds());
  record.add_rollbacks()->set_name("app");
  *record.mutable_rollbacks(0)->mutable_least() = Sizes("2/-");
  record.mutable_rollbacks(0)->set_rolled_back_unix_seconds(Seconds());
  EXPECT_EQ(AdmittedSize("1/100Mi -/100Mi"), "2/200Mi -/200Mi");
  now += absl::Hours(8 * 24);
  EXPECT_EQ(AdmittedSize("1/100Mi -/100Mi"), "1/100Mi -/100Mi");
}

TEST_F(RecordUpdateTest, AStormOfKillsKeepsTheRecordSmallAndRaisesEveryPodOnce) {
  policy.clear_status();
  Start(100, "1/100Mi 1/100Mi");
  for (v1::Pod& pod : pods) {
    pod.mutable_containers(0)->mutable_oom_kill()->set_killed_unix_seconds(Seconds());
    killed.push_back(std::make_shared<v1::Pod>(pod));
  }
  After();
  EXPECT_THAT(After(absl::Minutes(1)), testing::Each("1/200Mi 1/200Mi"));
  EXPECT_EQ(record.rescues_size(), 20);
}

TEST_F(RecordUpdateTest, KillsAtMaxAllowedDoNotCompound) {
  policy.clear_status();
  *ForAll().mutable_max_allowed() = Amounts("-/150Mi");
  Start(1, "1/100Mi 1/100Mi");
  for (int day = 0; day < 4; ++day) {
    Kill(0);
    EXPECT_THAT(After(), ElementsAre("1/150Mi 1/150Mi"));
  }
  EXPECT_EQ(Planned(pods[0]), "MaxAllowed");
  EXPECT_EQ(Show(record.rescues(0).least()), "-/150Mi -/300Mi");
}

TEST_F(RecordUpdateTest, AKilledContainerIsRescuedInPlaceEvenInModeRecreateAndNeedsNoTurn) {
  policy.clear_status();
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  Start(2, "-/100Mi -/100Mi");
  pods[0].mutable_containers(0)->add_restarts_on_resize("memory");
  Kill(0);
  RecordUpdate();
  EXPECT_EQ(Planned(pods[0]), "-/100Mi -/200Mi");
  EXPECT_FALSE(Plan(pods[0]).Disrupts());
  EXPECT_EQ(Planned(pods[1]), "NoAdvice");
  After();
  After(absl::Minutes(15));
  EXPECT_EQ(Planned(pods[1]), "Evicted");
}

TEST_F(RecordUpdateTest, ARaiseThatNeverTookEffectLeavesItsPodAfterAnHourAndStaysForNewOnes) {
  for (const int replicas : {1, 2}) {
    policy.clear_status();
    record.Clear();
    pods.clear();
    Start(replicas, "1/32Mi 1/32Mi");
    const auto die_at_once_for = [&](int minutes) {
      std::vector<std::string> sizes;
      for (int minute = 0; minute < minutes; ++minute) {
        for (size_t i = 0; i < pods.size(); ++i) {
          Kill(i);
          pods[i].set_ready(false);
          pods[i].mutable_meta()->set_generation(2);
          pods[i].mutable_containers(0)->clear_running_unix_seconds();
          pods[i].mutable_containers(0)->mutable_oom_kill()->set_started_unix_seconds(Seconds());
        }
        sizes = After(absl::Minutes(1));
      }
      return sizes;
    };
    EXPECT_THAT(die_at_once_for(50), testing::Each("1/64Mi 1/64Mi"));
    EXPECT_THAT(die_at_once_for(15), testing::Each("1/32Mi 1/32Mi"));
    EXPECT_THAT(die_at_once_for(120), testing::Each("1/32Mi 1/32Mi"));
    EXPECT_EQ(Planned(pods[0]), "CannotResize");

    v1::Pod next = RunningPod("1/32Mi 1/32Mi");
    next.mutable_meta()->set_created_unix_seconds(Seconds());
    EXPECT_EQ(Show(Admitted(next).containers(0).resources()), "1/64Mi 1/64Mi");
  }
}

TEST_F(RecordUpdateTest, ALeaksVerdictOutlastsItsRunAndItsPodAndEndsForASoleReplicaThatIsSteady) {
  Start(2, "1/256Mi");
  std::map<std::string, int64_t> mebibytes = {{"1", 200}};
  signs_of = [&](const v1::Pod& pod) {
    return rollout::PodSigns{{"app", {.memory_bytes = mebibytes[pod.meta().uid()] << 20}}};
  };
  for (const int64_t use : {450, 580, 750, 960}) {
    mebibytes["0"] = use;
    After(absl::Minutes(30));
  }
  ASSERT_EQ(record.fills(0).cause(), v1::FILL_CAUSE_LEAK);

  // The first sample after a restart is still that of the run before.
  pods[0].mutable_containers(0)->set_restart_count(1);
  pods[0].mutable_containers(0)->set_running_unix_seconds(Seconds());
  After(absl::Seconds(1));
  mebibytes["0"] = 100;
  After(absl::Minutes(1));
  After(absl::Minutes(10));
  ASSERT_EQ(record.fills_size(), 1);

  pods[0].mutable_meta()->set_deleting(true);
  After(absl::Minutes(1));
  ASSERT_EQ(record.fills_size(), 1);
  EXPECT_EQ(record.fills(0).cause(), v1::FILL_CAUSE_LEAK);

  mebibytes["1"] = 3000;
  After(absl::Minutes(1));
  After(absl::Hours(7));
  EXPECT_EQ(record.fills_size(), 0);
}

TEST_F(RecordUpdateTest, ARecordIsStoredWhole) {
  policy.clear_status();
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  Start(1, "1/16Mi 1/16Mi");
  for (int kill = 0; kill < 5; ++kill) {
    Kill(0);
    After();
  }
  record = rollout::WithStarvation(pods[0], /*starved=*/true, Inputs(), now).value();
  v1::Rescue& raise = *record.add_cpu_raises() = record.rescues(0);
  raise.set_for_new_pods(true);
  raise.set_dies_at_once(true);
  raise.set_brief_runs(2);
  v1::Climb& climb = *record.mutable_fills(0)->mutable_climb();
  *climb.mutable_from() = ToProto(Q("400Mi"));
  *climb.mutable_to() = ToProto(Q("500Mi"));
  climb.set_step_seconds(900);
  climb.set_pod_uid("0");
  climb.set_restart_count(2);
  const JsonDocument stored = Must(JsonDocument::Parse(apis::RecordPatch(record)));
  const v1::SizingRecord read = Must(apis::RecordFromJson(stored.root()));
  EXPECT_EQ(apis::RecordPatch(read), apis::RecordPatch(record));
  EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equivalent(read.cpu_raises(0), raise));
  EXPECT_TRUE(
      google::protobuf::util::MessageDifferencer::Equivalent(read.fills(0), record.fills(0)));
  EXPECT_EQ(read.starved(0).since_unix_seconds(), Seconds());
}

TEST_F(RecordUpdateTest, NeitherRefusedAdviceNorAFullQuotaNorAPendingPhaseStopsARescue) {
  Advise("8/50Mi");
  Start(1, "1/50Mi -/100Mi");
  v1::RefusedSize& refused = *record.add_refused();
  refused.set_pod_uid("0");
  refused.set_refused_unix_seconds(Seconds());
  *refused.mutable_requests() = Amounts("8/50Mi");
  inputs.headroom = [](const planner::Growth&) {
    return planner::Ceilings{{.resource = Resource::kMemory, .reason = Reason::kResourceQuota}};
  };
  pods[0].set_phase(v1::POD_PHASE_PENDING);
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("1/50Mi -/200Mi"));
}

TEST_F(RecordUpdateTest, APodThatWasJustKilledTriesNoShrink) {
  Advise("500m/-");
  Start(1, "1/-");
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("1/-"));
}

TEST_F(RecordUpdateTest, AShrinkIsUndoneIfTheRestartedPodNeverGetsReady) {
  Advise("500m/-");
  Start(1, "1/-");
  pods[0].mutable_containers(0)->add_restarts_on_resize("cpu");
  After();
  pods[0].mutable_containers(0)->set_running_unix_seconds(Seconds());
  pods[0].set_ready(false);
  pods[0].set_ready_unix_seconds(Seconds() + 1);
  EXPECT_THAT(After(absl::Minutes(16)), ElementsAre("500m/-"));
  EXPECT_THAT(After(absl::Minutes(1)), ElementsAre("1/-"));
}

TEST_F(RecordUpdateTest, OneReplicaShrinksFirstAndGrowthGoesToAllAtOnce) {
  Advise("500m/2Gi");
  Start(3, "1/1Gi");
  EXPECT_THAT(After(), ElementsAre("500m/2Gi", "1/2Gi", "1/2Gi"));
  EXPECT_THAT(After(absl::Seconds(119)), ElementsAre("500m/2Gi", "1/2Gi", "1/2Gi"));
  EXPECT_THAT(After(absl::Seconds(1)), testing::Each("500m/2Gi"));
}

TEST_F(RecordUpdateTest, AnotherPodTakesOverATrialWhosePodIsGone) {
  Advise("500m/-");
  Start(3, "1/-");
  After();
  pods.erase(pods.begin());
  EXPECT_THAT(After(), ElementsAre("500m/-", "1/-"));
}

TEST_F(RecordUpdateTest, AShrinkIsUndoneAfterLostReadinessAndNotRepeatedForADay) {
  Advise("500m/-");
  Start(2, "1/-");
  After();
  pods[0].set_ready(false);
  EXPECT_THAT(After(), testing::Each("1/-"));
  pods[0].set_ready(true);
  EXPECT_EQ(AdmittedSize("2/-"), "1/-");
  EXPECT_THAT(After(absl::Hours(23)), testing::Each("1/-"));
  EXPECT_THAT(After(absl::Hours(1)), ElementsAre("500m/-", "1/-"));
}

TEST_F(RecordUpdateTest, NoTrialBeginsInTheMinuteAfterOneWasUndone) {
  Advise("500m/-");
  Start(1, "1/-");
  v1::Rollback& rollback = *record.add_rollbacks();
  rollback.set_name("app");
  rollback.set_rolled_back_unix_seconds(Seconds());
  EXPECT_THAT(After(), ElementsAre("1/-"));
  EXPECT_THAT(After(absl::Minutes(1)), ElementsAre("500m/-"));
}

TEST_F(RecordUpdateTest, ACanaryWhoseAdviceFallsBeforeItsResizeTriesTheNewSize) {
  Advise("500m/-");
  Start(2, "1/-");
  *record.mutable_canary() = StartCanary(pods[0], Plan(pods[0]), now);
  Advise("250m/-");
  EXPECT_THAT(After(), ElementsAre("250m/-", "1/-"));
  // Once it has the size, its watch runs to the end.
  Advise("100m/-");
  EXPECT_THAT(After(absl::Minutes(1)), ElementsAre("250m/-", "1/-"));
  pods[0].set_ready(false);
  EXPECT_THAT(After(), testing::Each("1/-"));
}

TEST_F(RecordUpdateTest, ACanaryFromAnOldBackupNeitherHoldsNorPassesNorUndoesAShrink) {
  Advise("500m/-");
  Start(2, "1/-");
  After();
  const v1::SizingRecord backup = record;
  ASSERT_EQ(Planned(pods[1]), "OnTrial");
  now += absl::Hours(48);
  EXPECT_FALSE(Plan(pods[1]).canary.empty());
  record.mutable_canary()->set_passed_unix_seconds(backup.canary().started_unix_seconds());
  EXPECT_FALSE(Plan(pods[1]).canary.empty());

  record = backup;
  pods[0].set_ready(false);
  RecordUpdate();
  EXPECT_TRUE(rollout::IsEmpty(record));
}

TEST_F(RecordUpdateTest, ACrashLoopInAFollowerUndoesTheShrinkForAll) {
  Advise("500m/-");
  Start(2, "1/-");
  After();
  After(absl::Minutes(2));
  pods[1].mutable_containers(0)->set_crashed_unix_seconds(Seconds());
  EXPECT_THAT(After(), testing::Each("1/-"));
  EXPECT_THAT(record.rollbacks(0).why(), testing::HasSubstr("crash loop"));
}

TEST_F(RecordUpdateTest, AKillCountsEvenIfThePodIsGoneAMomentLater) {
  Advise("-/200Mi");
  Start(3, "-/1Gi -/1Gi");
  After();
  After(absl::Minutes(2));
  Kill(0);
  killed = {std::make_shared<v1::Pod>(pods[0])};
  pods.erase(pods.begin());
  EXPECT_THAT(After(), testing::Each("-/1Gi -/1Gi"));
  EXPECT_EQ(AdmittedSize("-/1Gi -/1Gi"), "-/1Gi -/1Gi");
}

TEST_F(RecordUpdateTest, AKillAndItsCrashLoopAreNotBlamedOnAShrinkOfCpuAlone) {
  Advise("500m/1Gi");
  Start(1, "1/1Gi");
  EXPECT_THAT(After(), ElementsAre("500m/1Gi"));
  Kill(0);
  pods[0].mutable_containers(0)->set_crashed_unix_seconds(Seconds());
  pods[0].mutable_containers(0)->clear_running_unix_seconds();
  pods[0].set_ready(false);
  pods[0].set_ready_unix_seconds(Seconds());
  for (int minute = 0; minute < 20; ++minute) {
    EXPECT_THAT(After(absl::Minutes(1)), ElementsAre(testing::StartsWith("500m/")));
    EXPECT_THAT(record.rollbacks(), testing::IsEmpty());
  }
}

TEST_F(RecordUpdateTest, APodThatRunsAgainAfterAKillAndStaysUnreadyGetsItsCpuBack) {
  Advise("500m/1Gi");
  Start(1, "1/1Gi");
  EXPECT_THAT(After(), ElementsAre("500m/1Gi"));
  Kill(0);
  pods[0].mutable_containers(0)->set_running_unix_seconds(Seconds());
  pods[0].set_ready(false);
  pods[0].set_ready_unix_seconds(Seconds());
  EXPECT_THAT(After(absl::Minutes(4)), ElementsAre(testing::StartsWith("500m/")));
  EXPECT_THAT(After(absl::Minutes(1)), ElementsAre(testing::StartsWith("1/")));
}

TEST_F(RecordUpdateTest, AKillIsNotBlamedOnAnotherContainersShrink) {
  Advise("-/200Mi");
  Start(1, "-/1Gi");
  AddContainer(pods[0], "mesh", "-/64Mi -/64Mi", v1::CONTAINER_ROLE_SIDECAR);
  EXPECT_THAT(After(), ElementsAre("-/200Mi"));
  pods[0].mutable_containers(1)->mutable_oom_kill()->set_killed_unix_seconds(Seconds() + 1);
  EXPECT_THAT(After(absl::Seconds(2)), ElementsAre("-/200Mi"));
  Kill(0);
  EXPECT_THAT(After(), ElementsAre("-/1Gi"));
}

TEST_F(RecordUpdateTest, NeitherAStartingPodNorALateFailureIsBlamedOnAShrink) {
  Advise("500m/-");
  Start(1, "1/-");
  After();
  v1::Pod& starting = pods.emplace_back(RunningPod("500m/-"));
  starting.set_ready(false);
  starting.set_ready_unix_seconds(Seconds());
  starting.mutable_containers(0)->set_running_unix_seconds(Seconds() + 1);
  After(absl::Minutes(2));
  After(absl::Minutes(15));
  pods[0].set_ready(false);
  EXPECT_THAT(After(), testing::Each("500m/-"));
}

TEST_F(RecordUpdateTest, AStopOnShrinkingHoldsRunningAndNewPodsButNotGrowth) {
  Advise("500m/2Gi");
  inputs.shrinking_stopped_until = absl::InfiniteFuture();
  EXPECT_EQ(Planned("1/1Gi"), "1/2Gi");
  EXPECT_EQ(Planned("1/2Gi"), "ShrinkingStopped");
  EXPECT_EQ(AdmittedSize("1/4Gi"), "1/4Gi");
}

TEST_F(RecordUpdateTest, AnInfeasibleSizeIsTakenBackAndNotTriedAgain) {
  Advise("8/-");
  Start(1, "1/-");
  *pods[0].mutable_containers(0)->mutable_in_force() = Sizes("1/-");
  EXPECT_THAT(After(), ElementsAre("8/-"));
  pods[0].set_resize_infeasible(true);
  EXPECT_EQ(Planned(pods[0]), "Infeasible");
  EXPECT_THAT(After(), ElementsAre("1/-"));
  pods[0].set_resize_infeasible(false);
  Advise("7900m/-");
  EXPECT_THAT(After(absl::Hours(1)), ElementsAre("1/-"));
  EXPECT_EQ(Planned(pods[0]), "Infeasible");
  Advise("4/-");
  EXPECT_THAT(After(), ElementsAre("4/-"));
}

TEST_F(RecordUpdateTest, AResizeThatKeepsFailingIsTakenBackAfterItsTimeout) {
  Advise("-/200Mi");
  Start(1, "-/1Gi -/1Gi");
  *pods[0].mutable_containers(0)->mutable_in_force() = Sizes("-/1Gi -/1Gi");
  After();
  pods[0].set_resizing_unix_seconds(Seconds());
  pods[0].set_resize_fails(true);
  EXPECT_THAT(After(absl::Minutes(5)), ElementsAre("-/200Mi -/200Mi"));
  EXPECT_THAT(After(absl::Seconds(1)), ElementsAre("-/1Gi -/1Gi"));
  pods[0].set_resizing_unix_seconds(0);
  EXPECT_THAT(After(absl::Hours(1)), ElementsAre("-/1Gi -/1Gi"));
}

}  // namespace
}  // namespace snug::test
