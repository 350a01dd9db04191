#include "services/recommender/history/learner.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/resources/containers.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"
#include "libs/workloads/kinds.h"

namespace snug::test {
namespace {

using recommender::Learner;
using testing::HasSubstr;
using testing::Optional;

constexpr absl::Duration kDay = absl::Hours(24);

class LearnerTest : public testing::Test {
 protected:
  LearnerTest() {
    policy->set_mode(v1::UPDATE_MODE_IN_PLACE);
    pod->set_ready(true);
    Restart();
    learner->Begin(false, now);
  }

  void Restart() {
    learner = std::make_unique<Learner>(flags);
    learner->Follow(policy);
  }

  // Of each of the pod's containers.
  void Sample(absl::string_view amounts) {
    v1::PodUsage usage;
    usage.set_sampled_unix_millis(absl::ToUnixMillis(now));
    for (const v1::Container& container : pod->containers()) {
      v1::ContainerUsage& sample = *usage.add_containers();
      sample.set_name(container.name());
      sample.set_cpu_millicores(Find(Amounts(amounts), "cpu").value().Millis());
      sample.set_memory_bytes(Find(Amounts(amounts), "memory").value().Units());
    }
    learner->AddUsage(*pod, usage, now);
    learner->Refresh({pod}, now);
  }

  void Run(absl::Duration span, absl::string_view amounts) {
    for (const absl::Time end = now + span; now < end;) {
      now += absl::Minutes(20);
      Sample(amounts);
    }
  }

  v1::OomKill Kill(absl::string_view in_force) const {
    v1::OomKill kill;
    kill.set_container("app");
    *kill.mutable_pod() = *pod;
    v1::Container& container = *kill.mutable_pod()->mutable_containers(0);
    *container.mutable_in_force() = Sizes(in_force);
    container.mutable_oom_kill()->set_killed_unix_seconds(absl::ToUnixSeconds(now));
    return kill;
  }

  recommender::Findings Findings() const { return learner->FindingsFor(*policy, now); }

  // "name=target ...".
  std::string Targets() const {
    return absl::StrJoin(Findings().advice, " ", [](std::string* out, const auto& advice) {
      absl::StrAppend(out, advice.name(), "=", Show(advice.target()));
    });
  }
  Quantity Target(const std::string& resource) const {
    return Find(Findings().advice.at(0).target(), resource).value_or(Quantity());
  }
  bool IsSteady() const {
    const v1::ContainerAdvice advice = Findings().advice.at(0);
    return Show(advice.upper_bound()) != Show(advice.target());
  }

  Learner::Snapshot Save() {
    const Learner::Snapshot snapshot = learner->TakeSnapshot(now);
    learner->Saved(snapshot, now);
    return snapshot;
  }

  void Restore(const Learner::Snapshot& saved) {
    Must(learner->Restore(saved.summary, saved.state, now));
    learner->Refresh({pod}, now);
  }

  forecast::Settings flags;
  const std::shared_ptr<v1::SizingPolicy> policy = std::make_shared<v1::SizingPolicy>();
  const std::shared_ptr<v1::Pod> pod = std::make_shared<v1::Pod>(RunningPod("1/1Gi"));
  absl::Time now = kNow;
  std::unique_ptr<Learner> learner;
};

// Upstream's model, unrounded.
class VpaLearnerTest : public LearnerTest {
 protected:
  VpaLearnerTest() {
    flags.model = forecast::Model::kVpa;
    flags.memory.round_up_to = 1;
  }
};

TEST_F(LearnerTest, LeavesOutSleepAndAPredecessorsSamples) {
  now = kNow - absl::Hours(2);
  Sample("9/9Gi");
  now = kNow;
  pod->mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  Run(2 * kDay, "0/0");
  EXPECT_EQ(Targets(), "");
  pod->mutable_containers(0)->set_activity(v1::ACTIVITY_AWAKE);
  Sample("500m/1Gi");
  EXPECT_GE(Target("cpu"), Q("500m"));
  EXPECT_THAT(Findings().low_confidence, Optional(HasSubstr("Under 24 hours")));
}

TEST_F(LearnerTest, StartUpCpuStaysOutOfTheHistory) {
  v1::Container& app = *pod->mutable_containers(0);
  app.set_running_unix_seconds(absl::ToUnixSeconds(now));
  pod->set_ready(false);
  now += absl::Minutes(1);
  Sample("2/1Gi");
  pod->set_ready(true);
  pod->set_ready_unix_seconds(absl::ToUnixSeconds(now));
  now += absl::Seconds(14);
  Sample("2/1Gi");
  app.set_boosted(true);
  Run(absl::Hours(1), "2/1Gi");
  EXPECT_EQ(Target("cpu"), Quantity());
  EXPECT_GT(Target("memory"), Q("1Gi"));

  app.set_boosted(false);
  Sample("20m/1Gi");
  EXPECT_EQ(Target("cpu"), Q("25m"));
}

TEST_F(LearnerTest, APodThatStaysUnreadyIsLearnedFromAllTheSame) {
  pod->set_ready(false);
  Sample("2/1Gi");
  EXPECT_GE(Target("cpu"), Q("2"));
}

TEST_F(LearnerTest, AdvisesNativeSidecarsButNotInitContainers) {
  AddContainer(*pod, "proxy", "500m/-", v1::CONTAINER_ROLE_SIDECAR);
  AddContainer(*pod, "setup", "500m/-", v1::CONTAINER_ROLE_INIT);
  Sample("5m/10Mi");
  EXPECT_EQ(Targets(), "app=12m/125Mi proxy=12m/125Mi");
}

TEST_F(LearnerTest, ANamesakeOfJobGetsSteadyAdviceAsItIsSizedOnlyAtCreation) {
  policy->set_mode(v1::UPDATE_MODE_IN_PLACE);
  *policy->mutable_target() = *pod->mutable_meta()->mutable_controller() =
      workloads::Ref("Job", "train", "batch.volcano.sh");
  for (int run = 1; run <= 24; ++run) {
    now += absl::Hours(3);
    pod->set_started_unix_seconds(absl::ToUnixSeconds(now) - 10);
    Sample("500m/1Gi");
    learner->Refresh({}, now);
  }
  EXPECT_GE(Target("cpu"), Q("500m"));
  EXPECT_TRUE(IsSteady());
}

TEST_F(LearnerTest, ASeldomSampledCronJobIsLearnedAcrossRunsAndOnlyGrowsWhileDataIsThin) {
  policy->mutable_target()->set_kind("CronJob");
  pod->mutable_meta()->mutable_controller()->set_kind("Job");
  for (int run = 1; run <= 24; ++run) {
    now += absl::Hours(3);
    pod->mutable_meta()->set_uid(absl::StrCat(run));
    pod->set_started_unix_seconds(absl::ToUnixSeconds(now) - 10);
    Sample("500m/1Gi");
    learner->Refresh({}, now);
    EXPECT_EQ(Findings().low_confidence.value().empty(), run == 24) << run;
  }
  EXPECT_GE(Target("cpu"), Q("500m"));
  EXPECT_TRUE(IsSteady());
}

TEST_F(LearnerTest, AdviceIsSteadierWhereOnlyARestartCanChangeThePod) {
  Run(2 * kDay, "1/1Gi");
  EXPECT_FALSE(IsSteady());
  policy->set_mode(v1::UPDATE_MODE_RECREATE);
  Sample("1/1Gi");
  EXPECT_TRUE(IsSteady());
  policy->set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  pod->mutable_containers(0)->add_restarts_on_resize("memory");
  Sample("1/1Gi");
  EXPECT_TRUE(IsSteady());
}

TEST_F(LearnerTest, ThinAdviceForAPolicyWithoutConditionsOnlyGrows) {
  const auto proposed = [&] {
    return learner->AdviceThatOnlyGrowsWhileThin(*policy, now).at(0).uncapped_target();
  };
  Sample("100m/2Gi");
  EXPECT_EQ(Find(proposed(), "cpu"), Q("1"));
  EXPECT_GT(Find(proposed(), "memory"), Q("2Gi"));
  Run(kDay, "100m/2Gi");
  EXPECT_LT(Find(proposed(), "cpu"), Q("110m"));
}

TEST_F(LearnerTest, AKillIsRecordedThoughThePodIsGoneAndTheShrinkIsNotRepeated) {
  Run(2 * kDay, "1/300Mi");
  Save();
  learner->AddKill(Kill("1/400Mi -/400Mi"));
  learner->Refresh({}, now);
  EXPECT_TRUE(learner->IsSaveDue(now));
  Run(7 * kDay, "1/300Mi");
  EXPECT_GE(Target("memory"), Q("500Mi"));
  EXPECT_GE(FromProto(Save().summary.containers(0).memory_limit_floor()), Q("460Mi"));
}

TEST_F(LearnerTest, KillsAloneDoNotMultiplyALeakWithoutEnd) {
  *pod->mutable_containers(0)->mutable_original() = Sizes("1/100Mi -/400Mi");
  learner->AddKill(Kill("1/25Gi -/100Gi"));
  EXPECT_LE(Target("memory"), Q("6400Mi"));
}

TEST_F(LearnerTest, AKillWithoutALimitThatIsReadAgainRaisesNothing) {
  Run(kDay, "1/1Gi");
  const v1::OomKill kill = Kill("1/1Gi");
  learner->AddKill(kill);
  Run(absl::Minutes(20), "1/4Gi");
  const Quantity before = Target("memory");
  learner->AddKill(kill);
  EXPECT_EQ(Target("memory"), before);
}

TEST_F(LearnerTest, StoredAdviceWithNoHistoryBehindItOnlyGrowsPods) {
  AddAdvice(*policy, "app", "1/1Gi");
  EXPECT_THAT(Findings().low_confidence, Optional(HasSubstr("No history")));
}

TEST_F(LearnerTest, AdviceIsSteadyInAClusterThatCannotResize) {
  pod->mutable_containers(0)->set_running_unix_seconds(1);
  Run(kDay, "1/1Gi");
  EXPECT_TRUE(IsSteady());
}

TEST_F(LearnerTest, ARestartDoesNotBeginTheWaitForPrometheusAgain) {
  const int64_t created = absl::ToUnixSeconds(now);
  learner->Begin(true, now);
  Run(2 * kDay, "1/1Gi");
  Learner::Snapshot saved = Save();
  saved.summary.mutable_meta()->set_created_unix_seconds(created);
  Restart();
  ASSERT_TRUE(learner->Restore(saved.summary, saved.state, now).ok());
  EXPECT_EQ(Findings().low_confidence, "");
}

TEST_F(LearnerTest, AnEvictionForMemoryCountsAsAKillAtThatUse) {
  v1::OomKill kill = Kill("1/100Mi");
  kill.mutable_pod()->mutable_containers(0)->clear_oom_kill();
  kill.mutable_pod()->set_evicted_unix_seconds(absl::ToUnixSeconds(now));
  kill.set_evicted_at_bytes(Q("1000Mi").Units());
  learner->AddKill(kill);
  learner->Refresh({}, now);
  EXPECT_GE(Target("memory"), Q("1200Mi"));
}

TEST_F(LearnerTest, DailyKillsAtTheCapDoNotCompoundAndAConditionNamesTheCap) {
  v1::ContainerPolicy& bounds = *policy->add_containers();
  bounds.set_name("*");
  *bounds.mutable_max_allowed() = Amounts("-/1000Mi");
  Run(kDay, "1/990Mi");
  EXPECT_EQ(Findings().killed_at_cap, "");
  for (int day = 0; day < 12; ++day) {
    learner->AddKill(Kill("1/1000Mi -/1000Mi"));
    Run(kDay, "1/990Mi");
    EXPECT_EQ(Target("memory"), Q("1000Mi"));
    EXPECT_LE(Find(Findings().advice.at(0).uncapped_target(), "memory"), Q("1225Mi"));
    EXPECT_THAT(Findings().killed_at_cap, HasSubstr("causes OOM kills of app"));
  }
  bounds.clear_max_allowed();
  EXPECT_EQ(Findings().killed_at_cap, "");
}

TEST_F(LearnerTest, APolicysBumpAppliesToAKill) {
  v1::ContainerPolicy& own = *policy->add_containers();
  own.set_name("app");
  own.set_oom_bump_ratio(3);
  learner->AddKill(Kill("1/1Gi -/1Gi"));
  EXPECT_GE(Target("memory"), Q("3Gi"));
}

TEST_F(VpaLearnerTest, AnIdleFirstSampleDoesNotHideTheRestOfItsWindow) {
  Sample("0/0");
  Run(absl::Minutes(20), "0/400Mi");
  EXPECT_EQ(Target("memory"), Q("511772986"));
}

TEST_F(VpaLearnerTest, AKillCountsFromTheRequestInForce) {
  learner->AddKill(Kill("-/600Mi"));
  EXPECT_EQ(Targets(), "app=-/920733364");
}

TEST_F(VpaLearnerTest, AKillThatTheBusRepeatsAfterARestartCountsOnce) {
  const v1::OomKill kill = Kill("-/600Mi");
  learner->AddKill(kill);
  const Learner::Snapshot saved = Save();
  Restart();
  learner->AddKill(kill);
  Restore(saved);
  learner->AddKill(kill);
  EXPECT_EQ(Save().state.SerializeAsString(), saved.state.SerializeAsString());
}

TEST_F(LearnerTest, AKillThatComesBeforeTheLoadEndsIsKept) {
  Run(kDay, "1/300Mi");
  const Learner::Snapshot saved = Save();
  Restart();
  learner->AddKill(Kill("1/1Gi -/1Gi"));
  Restore(saved);
  EXPECT_GT(Target("memory"), Q("1.2Gi"));
}

TEST_F(LearnerTest, ANightlyPeakSurvivesARestartAtNoonAndNothingIsSavedBeforeTheLoadEnds) {
  for (int day = 0; day < 8; ++day) {
    Run(day == 0 ? absl::Hours(2) : absl::Hours(13), "1/1Gi");
    Run(absl::Hours(1), "1/6Gi");
    Run(absl::Hours(10), "1/1Gi");
  }
  const std::string before = Targets();
  const Learner::Snapshot saved = Save();

  Restart();
  now += absl::Seconds(30);
  Sample("1/1Gi");
  EXPECT_EQ(Targets(), "");
  EXPECT_EQ(Findings().low_confidence, std::nullopt);
  EXPECT_FALSE(learner->IsSaveDue(now));
  EXPECT_FALSE(learner->HasUnsaved());
  Restore(saved);
  EXPECT_EQ(Targets(), before);
  EXPECT_FALSE(learner->IsSaveDue(now));
  EXPECT_GE(FromProto(Save().summary.containers(0).memory_limit_floor()), Q("6.9Gi"));
  now -= absl::Seconds(30);
  Run(absl::Hours(13), "1/1Gi");
  EXPECT_GE(Target("memory"), Q("6Gi"));
}

TEST_F(LearnerTest, GivesNoAdviceAndSavesNothingWhileTheSavedHistoryIsUnreadable) {
  Run(kDay, "1/1Gi");
  learner->Suspend("newer");
  EXPECT_EQ(Targets(), "");
  EXPECT_EQ(Findings().unreadable, "newer");
  EXPECT_FALSE(learner->IsSaveDue(now));
  learner->Begin(false, now);
  EXPECT_GE(Target("cpu"), Q("1"));
  EXPECT_TRUE(learner->IsSaveDue(now));
}

TEST_F(LearnerTest, ARenamedContainerTakesNoShareOfTheMinimumAndGoesAfterAGracePeriod) {
  Run(kDay, "1m/1Mi");
  pod->mutable_containers(0)->set_name("server");
  Run(absl::Hours(11), "1m/1Mi");
  EXPECT_EQ(Targets(), "app=25m/250Mi server=25m/250Mi");
  Run(absl::Hours(1), "1m/1Mi");
  EXPECT_EQ(Targets(), "server=25m/250Mi");
}

TEST_F(VpaLearnerTest, StateFollowsLivePodsAndNotTheNumberOfRollouts) {
  for (int rollout = 0; rollout < 500; ++rollout) {
    now += absl::Seconds(30);
    pod->mutable_meta()->set_uid(absl::StrCat(rollout));
    Sample("1/1Gi");
  }
  EXPECT_EQ(Save().state.containers(0).vpa().windows_size(), 1);
}

TEST_F(LearnerTest, AtRestItSavesHourlyAndAtOnceForANewPeak) {
  Run(2 * kDay, "1/1Gi");
  Save();
  EXPECT_FALSE(learner->IsSaveDue(now + absl::Hours(5)));
  Run(absl::Minutes(40), "1/1Gi");
  EXPECT_FALSE(learner->IsSaveDue(now));
  Run(absl::Minutes(20), "1/1Gi");
  EXPECT_TRUE(learner->IsSaveDue(now));
  Save();
  Run(absl::Minutes(20), "1/2Gi");
  EXPECT_TRUE(learner->IsSaveDue(now));
}

TEST_F(LearnerTest, AThinHistoryIsSavedAtOnceOnlyForEachTenthThatItsPeakRises) {
  Sample("1/1000Mi");
  Save();
  int saves = 0;
  for (int mebibytes = 1010; mebibytes <= 1330; mebibytes += 10) {
    now += absl::Seconds(10);
    const std::string targets = Targets();
    Sample(absl::StrCat("1/", mebibytes, "Mi"));
    if (Targets() == targets && learner->IsSaveDue(now)) ++saves;
    Save();
  }
  // The floor has risen by 14 levels.
  EXPECT_THAT(saves, testing::AnyOf(2, 3));
}

TEST_F(LearnerTest, ARestartDoesNotPutOffTheHourlySave) {
  Run(2 * kDay, "1/1Gi");
  const Learner::Snapshot saved = Save();
  now += absl::Minutes(40);
  Restart();
  Restore(saved);
  EXPECT_FALSE(learner->IsSaveDue(now));
  Run(absl::Minutes(20), "1/1Gi");
  EXPECT_TRUE(learner->IsSaveDue(now));
}

TEST_F(LearnerTest, OutlastsItsPodsUntilItExpires) {
  Sample("1/1Gi");
  EXPECT_EQ(Save().summary.expires_unix_seconds(), absl::ToUnixSeconds(now + 8 * kDay));
  learner->Refresh({}, now + 8 * kDay - absl::Seconds(1));
  EXPECT_NE(Targets(), "");
  learner->Refresh({}, now + 8 * kDay);
  EXPECT_EQ(Targets(), "");
}

TEST_F(LearnerTest, FetchingThePastResumesAfterARestartAndOnlyGrowsUntilItEnds) {
  const auto add_day = [&] {
    const absl::Time end = learner->FetchedSince().value();
    forecast::Recording day;
    for (int hour = 23; hour >= 0; --hour)
      day["app"].push_back({.at = end - absl::Hours(hour), .cores = 2, .bytes = 1e9});
    learner->AddPast(day, absl::Hours(1), end - kDay, now);
    learner->Refresh({pod}, now);
  };
  learner->Begin(true, now);
  for (int day = 0; day < 3; ++day) add_day();
  const Learner::Snapshot saved = Save();
  Restart();
  Restore(saved);
  EXPECT_EQ(learner->FetchedSince(), now - 3 * kDay);
  EXPECT_THAT(Findings().low_confidence, Optional(HasSubstr("only grows")));

  for (int day = 3; day < 8; ++day) add_day();
  EXPECT_FALSE(Findings().fetching);
  EXPECT_EQ(Findings().low_confidence, "");
  EXPECT_GE(Target("cpu"), Q("2"));
  EXPECT_TRUE(learner->IsSaveDue(now));
}

TEST_F(LearnerTest, APrometheusThatNeverAnswersHoldsUpNothingAfterADay) {
  learner->Begin(true, now);
  Run(kDay + absl::Hours(1), "1/1Gi");
  EXPECT_TRUE(Findings().fetching);
  EXPECT_EQ(Findings().low_confidence, "");
}

}  // namespace
}  // namespace snug::test
