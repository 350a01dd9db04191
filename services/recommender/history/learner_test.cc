#include "services/recommender/history/learner.h"

#include <fstream>
#include <sstream>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/apis/usage_history.h"
#include "libs/resources/containers.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"
#include "libs/workloads/kinds.h"

namespace snug::test {
namespace {

using recommender::Learner;
using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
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
    learner->Heed(record, apis::LimitSettingsOf(*policy, nullptr, nullptr));
  }

  // Of each of the pod's containers.
  void Sample(absl::string_view amounts) {
    v1::PodUsage usage;
    usage.set_sampled_unix_millis(absl::ToUnixMillis(now + node_ahead));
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
    container.mutable_oom_kill()->set_killed_unix_seconds(absl::ToUnixSeconds(now + node_ahead));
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

  v1::Container& App() { return *pod->mutable_containers(0); }
  void Resize(absl::string_view original, absl::string_view sizes) {
    *App().mutable_original() = Sizes(original);
    *App().mutable_resources() = Sizes(sizes);
  }
  // Zero if there is none.
  Quantity Peak(const std::string& resource = "memory") const {
    return Find(learner->TakeSnapshot(now).summary.containers(0).peak(), resource)
        .value_or(Quantity());
  }
  v1::Rescue& AddRescue(const std::string& pod_uid) {
    v1::Rescue& rescue = *record->add_rescues();
    rescue.set_name("app");
    rescue.set_pod_uid(pod_uid);
    rescue.set_raised_unix_seconds(absl::ToUnixSeconds(now));
    return rescue;
  }

  forecast::Settings flags;
  const std::shared_ptr<v1::SizingRecord> record = std::make_shared<v1::SizingRecord>();
  const std::shared_ptr<v1::SizingPolicy> policy = std::make_shared<v1::SizingPolicy>();
  const std::shared_ptr<v1::Pod> pod = std::make_shared<v1::Pod>(RunningPod("1/1Gi"));
  absl::Time now = kNow;
  absl::Duration node_ahead;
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
  Sample("2m/1Gi");
  EXPECT_EQ(Target("cpu"), Q("5m"));
}

TEST_F(LearnerTest, APodThatStaysUnreadyIsLearnedFromAllTheSame) {
  pod->set_ready(false);
  Sample("2/1Gi");
  EXPECT_GE(Target("cpu"), Q("2"));
}

TEST_F(LearnerTest, AdvisesNativeSidecarsButNotInitContainers) {
  AddContainer(*pod, "proxy", "500m/1Gi", v1::CONTAINER_ROLE_SIDECAR);
  AddContainer(*pod, "setup", "500m/-", v1::CONTAINER_ROLE_INIT);
  Sample("1m/1Mi");
  EXPECT_EQ(Targets(), "app=2m/8Mi proxy=2m/8Mi");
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

TEST_F(LearnerTest, AKillAtALimitIsRecordedThoughThePodIsGoneAndRequestsStayNearUse) {
  *App().mutable_resources() = Sizes("1/400Mi -/6Gi");
  Run(2 * kDay, "1/450Mi");
  const std::string before = Targets();
  Save();
  learner->AddKill(Kill("1/400Mi -/6Gi"), now);
  learner->Refresh({}, now);
  EXPECT_TRUE(learner->IsSaveDue(now));
  Run(kDay, "1/450Mi");
  EXPECT_EQ(Targets(), before);
  EXPECT_THAT(Target("memory"), AllOf(Ge(Q("450Mi")), Le(Q("500Mi"))));
  EXPECT_LE(FromProto(Save().summary.containers(0).memory_limit_floor()), Q("530Mi"));
}

TEST_F(LearnerTest, AZeroLimitIsNoLimitSoAKillRaisesTheAdviceFromUse) {
  Run(2 * kDay, "1/1000Mi");
  learner->AddKill(Kill("1/4Gi -/0"), now);
  EXPECT_THAT(Target("memory"), AllOf(Ge(Q("1200Mi")), Le(Q("1250Mi"))));
}

TEST_F(LearnerTest, KillsOfAContainerThatIsNeverMeasuredDoNotCompound) {
  Resize("1/1000Mi", "1/1000Mi");
  for (int kill = 0; kill < 5; ++kill, now += absl::Minutes(1)) {
    learner->AddKill(Kill(kill == 0 ? "1/1000Mi" : "1/" + Target("memory").ToString()), now);
    EXPECT_THAT(Target("memory"), AllOf(Ge(Q("1200Mi")), Le(Q("1225Mi"))));
  }
}

TEST_F(LearnerTest, APodThatTriesARaiseIsLearnedFromOnlyOnceThatHasCured) {
  pod->mutable_meta()->set_uid("killed");
  Sample("1/200Mi");
  v1::Rescue& rescue = AddRescue("killed");
  Run(absl::Hours(2), "2/900Mi");
  EXPECT_LE(Peak(), Q("205Mi"));
  EXPECT_GE(Peak("cpu"), Q("2"));

  pod->mutable_meta()->set_uid("healthy");
  Sample("1/300Mi");
  EXPECT_GE(Peak(), Q("300Mi"));

  pod->mutable_meta()->set_uid("killed");
  rescue.set_name("proxy");
  Sample("1/400Mi");
  EXPECT_GE(Peak(), Q("400Mi"));
  rescue.set_name("app");
  rescue.clear_pod_uid();
  Sample("1/900Mi");
  EXPECT_GE(Peak(), Q("900Mi"));
}

TEST_F(LearnerTest, NewPodsThatTryARaiseAreLeftOutUnlessTheyAreAJobs) {
  v1::Rescue& rescue = AddRescue("gone");
  rescue.set_for_new_pods(true);
  pod->mutable_meta()->set_created_unix_seconds(rescue.raised_unix_seconds() - 1);
  Sample("1/200Mi");
  pod->mutable_meta()->set_created_unix_seconds(rescue.raised_unix_seconds());
  Sample("1/400Mi");
  EXPECT_THAT(Peak(), AllOf(Ge(Q("200Mi")), Le(Q("205Mi"))));

  pod->mutable_meta()->mutable_controller()->set_kind("Job");
  Sample("1/400Mi");
  EXPECT_GE(Peak(), Q("400Mi"));
  pod->mutable_meta()->clear_controller();
  rescue.clear_pod_uid();
  Sample("1/500Mi");
  EXPECT_GE(Peak(), Q("500Mi"));
}

TEST_F(LearnerTest, MemoryUnderALimitBeyondItsBoundIsLeftOut) {
  const auto counts = [&](absl::string_view sizes) {
    Restart();
    learner->Begin(false, now);
    Resize("1/500Mi -/1Gi", sizes);
    Sample("1/700Mi");
    return !Peak().IsZero();
  };
  EXPECT_TRUE(counts("1/1Gi -/8Gi"));
  EXPECT_FALSE(counts("1/1Gi -/9Gi"));
  (*policy->mutable_annotations())["snug.dev/max-memory"] = "10Gi";
  EXPECT_TRUE(counts("1/1Gi -/9Gi"));

  v1::ContainerPolicy& bounds = *policy->add_containers();
  bounds.set_name("*");
  *bounds.mutable_max_allowed() = Amounts("-/800Mi");
  EXPECT_TRUE(counts("1/800Mi -/1Gi"));
  EXPECT_FALSE(counts("1/800Mi -/1600Mi"));
  // The ratio leads there rightly.
  bounds.set_asks_for_ratio(true);
  EXPECT_TRUE(counts("1/800Mi -/1600Mi"));
  // Unless the planner sets it aside.
  (*policy->mutable_annotations())["snug.dev/qos"] = "burstable";
  EXPECT_FALSE(counts("1/800Mi -/1600Mi"));
  policy->mutable_annotations()->erase("snug.dev/qos");
}

TEST_F(LearnerTest, ThePastBringsBackNothingThatCuredNothing) {
  const auto peak_after = [&](absl::string_view used) {
    Restart();
    learner->NotePods({pod});
    learner->Begin(true, now);
    const forecast::Sample sample{.at = now, .cores = 1, .bytes = Q(used).ToDouble()};
    learner->AddPast({{"app", {sample}}}, absl::Minutes(5), now - kDay, now);
    return Peak();
  };
  Resize("1/500Mi -/1Gi", "1/500Mi -/1Gi");
  EXPECT_GE(peak_after("3Gi"), Q("3Gi"));
  EXPECT_EQ(peak_after("9Gi"), Quantity());

  v1::Rescue& rescue = AddRescue("killed");
  *rescue.mutable_from_limit() = ToProto(Q("2Gi"));
  rescue.set_raises(2);
  EXPECT_EQ(peak_after("1.5Gi"), Quantity());
  EXPECT_GE(peak_after("900Mi"), Q("900Mi"));
  record->Clear();

  v1::Fill& fill = *record->add_fills();
  fill.set_name("app");
  fill.set_cause(v1::FILL_CAUSE_CACHE);
  *fill.mutable_held_limit() = ToProto(Q("2000Mi"));
  EXPECT_THAT(peak_after("3Gi"), AllOf(Ge(Q("2000Mi")), Le(Q("2040Mi"))));
  record->Clear();

  Resize("1/500Mi -/1Gi", "1/9Gi -/18Gi");
  EXPECT_EQ(peak_after("3Gi"), Quantity());
}

TEST_F(LearnerTest, CpuAtTheLimitInForceIsALowerBound) {
  *App().mutable_resources() = Sizes("1/1Gi 2/-");
  *App().mutable_in_force() = Sizes("1/1Gi 1/-");
  Sample("949m/1Gi");
  EXPECT_LE(Peak("cpu"), Q("970m"));
  now += absl::Hours(1);
  Sample("960m/1Gi");
  EXPECT_THAT(Peak("cpu"), AllOf(Ge(Q("1200m")), Le(Q("1225m"))));
}

TEST_F(VpaLearnerTest, KeepsUpstreamsMinimumsAndTakesCpuAtTheLimitAsItIs) {
  *App().mutable_resources() = Sizes("5m/24Mi 10m/96Mi");
  Sample("10m/11Mi");
  EXPECT_EQ(Targets(), "app=25m/250Mi");
  EXPECT_EQ(Peak("cpu"), Q("10m"));
  EXPECT_EQ(Findings().basis, recommender::Basis::kUpstreamModel);
}

TEST_F(LearnerTest, SnugsOwnMinimumNeverGrowsAContainerThatFitsItsUse) {
  const struct {
    const char* sizes;
    const char* use;
    const char* target;
  } cases[] = {{"5m/24Mi -/96Mi", "2m/11Mi", "app=5m/16Mi"},
               {"2m/8Mi", "1m/4Mi", "app=2m/8Mi"},
               {"3m/10M", "1m/4Mi", "app=3m/10000000"},
               {"0/-", "1m/4Mi", "app=1m/5Mi"}};
  for (const auto& [sizes, use, target] : cases) {
    SCOPED_TRACE(sizes);
    Restart();
    learner->Begin(false, now);
    Resize(sizes, "25m/250Mi");
    Run(2 * kDay, use);
    EXPECT_EQ(Targets(), target);
    const Learner::Snapshot saved = Save();
    EXPECT_EQ("app=" + Show(saved.summary.containers(0).target()), target);

    // Nor after a restart, while there is no pod to tell the template.
    Restart();
    Must(learner->Restore(saved.summary, saved.state, now));
    learner->Refresh({}, now);
    EXPECT_EQ(Targets(), target);
  }
}

TEST_F(LearnerTest, AMinimumThatTheUserSetHolds) {
  *App().mutable_resources() = Sizes("2m/8Mi");
  flags.cpu.pod_minimum = 25;
  v1::ContainerPolicy& bounds = *policy->add_containers();
  bounds.set_name("*");
  *bounds.mutable_min_allowed() = Amounts("-/64Mi");
  Sample("1m/4Mi");
  EXPECT_EQ(Targets(), "app=25m/64Mi");
}

class UpgradeTest : public LearnerTest {
 protected:
  // Restarts with what has been learned, as release 0.1.0 would have saved it after a kill at that
  // limit: as a peak, and with a target of 1.2 times as much.
  void UpgradeAfterAKillAt(absl::string_view limit) {
    Sample(absl::StrCat("1/", limit));
    Learner::Snapshot saved = Save();
    v1::SavedContainer& app = *saved.state.mutable_containers(0);
    app.clear_memory_is_need();
    app.set_last_kill_unix_millis(absl::ToUnixMillis(now));
    v1::SavedRiskModel& model = *app.mutable_snug();
    model.set_kill_needs_bytes(flags.Bumped(Q(limit).Units()));
    model.set_kill_unix_millis(absl::ToUnixMillis(now));
    model.set_memory_level(forecast::LevelOf(model.kill_needs_bytes()));
    for (int change = 0; change < 6; ++change)
      model.add_changes_unix_millis(absl::ToUnixMillis(now));
    Open(saved);
  }

  void Open(const Learner::Snapshot& saved) {
    Restart();
    Must(learner->Restore(saved.summary, saved.state, now));
    learner->Refresh({}, now);
  }

  static Learner::Snapshot Released() {
    std::ostringstream text;
    text << std::ifstream(SNUG_TESTDATA_DIR "/0.1.0/history_of_deployment.json").rdbuf();
    const JsonDocument object = Parsed(text.str());
    return {.summary = Must(apis::UsageSummaryFromJson(object.root())),
            .state = Must(apis::SavedHistoryFromJson(object.root()))};
  }
};

TEST_F(UpgradeTest, AKilledLimitIsForgottenOnceThePodsAreKnown) {
  Run(2 * kDay, "1/450Mi");
  UpgradeAfterAKillAt("6Gi");
  EXPECT_GE(Target("memory"), Q("7Gi"));
  const v1::SavedContainer before = Save().state.containers(0);
  EXPECT_FALSE(before.memory_is_need());

  Resize("1/400Mi -/6Gi", "1/11006Mi -/165Gi");
  learner->Refresh({pod}, now);
  EXPECT_THAT(Target("memory"), AllOf(Ge(Q("450Mi")), Le(Q("500Mi"))));
  EXPECT_LE(Peak(), Q("460Mi"));
  EXPECT_EQ(Findings().low_confidence, "");
  EXPECT_TRUE(learner->IsSaveDue(now));
  const v1::SavedContainer after = Save().state.containers(0);
  EXPECT_TRUE(after.memory_is_need());
  EXPECT_EQ(after.hours().hours_sampled(), before.hours().hours_sampled());
  EXPECT_THAT(after.hours().cpu(), testing::ElementsAreArray(before.hours().cpu()));

  // From now on, use above the template's limit is need.
  Resize("1/400Mi -/6Gi", "1/7Gi -/12Gi");
  Sample("1/7Gi");
  Open(Save());
  learner->Refresh({pod}, now);
  EXPECT_GE(Peak(), Q("7Gi"));
}

TEST_F(UpgradeTest, UseThatFilledRaisedLimitsIsForgottenAndNotLearnedAgain) {
  for (const char* use : {"1/768Mi", "1/1700Mi", "1/4Gi", "1/14Gi"}) Run(absl::Hours(12), use);
  UpgradeAfterAKillAt("18Gi");
  Resize("1/512Mi -/1Gi", "1/9Gi -/18Gi");
  Run(absl::Hours(2), "1/14Gi");
  EXPECT_THAT(Target("memory"), AllOf(Ge(Q("768Mi")), Le(Q("850Mi"))));
}

TEST_F(UpgradeTest, WithNoMemoryHourLeftThereIsNoMemoryAdvice) {
  Run(2 * kDay, "1/8Gi");
  UpgradeAfterAKillAt("16Gi");
  Resize("1/256Mi -/256Mi", "1/16Gi -/16Gi");
  pod->set_phase(v1::POD_PHASE_FINISHED);
  for (int restart = 0; restart < 2; ++restart) {
    learner->Refresh({pod}, now);
    EXPECT_EQ(Target("memory"), Quantity());
    EXPECT_THAT(Findings().without_memory, testing::ElementsAre("app"));
    EXPECT_EQ(Findings().low_confidence, "");
    Open(Save());
  }
}

TEST_F(UpgradeTest, AKillWithoutALimitStillCountsUntilItExpires) {
  Run(2 * kDay, "1/1000Mi");
  UpgradeAfterAKillAt("1000Mi");
  Run(7 * kDay, "1/1000Mi");
  EXPECT_GE(Target("memory"), Q("1200Mi"));
  Run(2 * kDay, "1/1000Mi");
  EXPECT_LE(Target("memory"), Q("1100Mi"));
}

TEST_F(UpgradeTest, ATargetAtTheOldMinimumsFallsAtOnce) {
  flags.cpu.pod_minimum = 25;
  flags.memory.pod_minimum = 250 * forecast::kMebibyte;
  policy->set_mode(v1::UPDATE_MODE_RECREATE);
  Run(2 * kDay, "2m/11Mi");
  Learner::Snapshot saved = Save();
  saved.state.mutable_containers(0)->clear_memory_is_need();
  flags = {};
  Resize("5m/24Mi -/96Mi", "25m/250Mi -/1000Mi");
  Open(saved);
  learner->Refresh({pod}, now);
  EXPECT_EQ(Targets(), "app=5m/16Mi");
}

TEST_F(UpgradeTest, AnOrdinaryHistoryOfTheReleaseStaysWhole) {
  const Learner::Snapshot released = Released();
  Resize("1/512Mi -/1Gi", "266m/502Mi -/1004Mi");
  Open(released);
  EXPECT_EQ(Targets(), "app=266m/502Mi");
  learner->Refresh({pod}, now);
  EXPECT_THAT(Target("memory"), AllOf(Ge(Q("420Mi")), Le(Q("520Mi"))));
  const Learner::Snapshot saved = Save();
  EXPECT_TRUE(saved.state.containers(0).memory_is_need());
  EXPECT_FALSE(saved.summary.containers(0).thin());
  EXPECT_EQ(saved.state.containers(0).hours().SerializeAsString(),
            released.state.containers(0).hours().SerializeAsString());
}

TEST_F(UpgradeTest, ASampleDoesNotReviveAHistoryThatHasExpired) {
  now += 8 * kDay;
  Restart();
  Sample("10m/20Mi");
  Restore(Released());
  EXPECT_LE(Target("memory"), Q("32Mi"));
  EXPECT_THAT(Findings().low_confidence, Optional(HasSubstr("Under 24 hours")));
}

TEST_F(LearnerTest, AKillWithoutALimitThatIsReadAgainRaisesNothing) {
  Run(kDay, "1/1Gi");
  const v1::OomKill kill = Kill("1/1Gi");
  learner->AddKill(kill, now);
  Run(absl::Minutes(20), "1/4Gi");
  const Quantity before = Target("memory");
  learner->AddKill(kill, now);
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
  learner->AddKill(kill, now);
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
    learner->AddKill(Kill("1/1000Mi -/1000Mi"), now);
    Run(kDay, "1/990Mi");
    EXPECT_EQ(Target("memory"), Q("1000Mi"));
    EXPECT_LE(Find(Findings().advice.at(0).uncapped_target(), "memory"), Q("1225Mi"));
    EXPECT_THAT(Findings().killed_at_cap, HasSubstr("causes OOM kills of app"));
  }
  bounds.clear_max_allowed();
  EXPECT_EQ(Findings().killed_at_cap, "");
}

TEST_F(LearnerTest, AKillAtTheCapIsNamedThoughNoSampleCameNearIt) {
  v1::ContainerPolicy& bounds = *policy->add_containers();
  bounds.set_name("*");
  *bounds.mutable_max_allowed() = Amounts("-/1000Mi");
  Run(kDay, "1/300Mi");
  learner->AddKill(Kill("1/400Mi -/500Mi"), now);
  EXPECT_EQ(Findings().killed_at_cap, "");
  Resize("1/400Mi -/500Mi", "1/400Mi -/1000Mi");
  Run(absl::Hours(1), "1/300Mi");
  EXPECT_EQ(Findings().killed_at_cap, "");
  learner->AddKill(Kill("1/400Mi -/1000Mi"), now);
  EXPECT_THAT(Findings().killed_at_cap, HasSubstr("raise maxAllowed above the memory limit"));

  const Learner::Snapshot saved = Save();
  Restart();
  Restore(saved);
  EXPECT_THAT(Findings().killed_at_cap, HasSubstr("causes OOM kills of app"));
  Run(8 * kDay, "1/300Mi");
  EXPECT_EQ(Findings().killed_at_cap, "");
}

TEST_F(LearnerTest, APolicysBumpAppliesToAKill) {
  v1::ContainerPolicy& own = *policy->add_containers();
  own.set_name("app");
  own.set_oom_bump_ratio(3);
  Sample("1/1Gi");
  learner->AddKill(Kill("1/1Gi"), now);
  EXPECT_GE(Target("memory"), Q("3Gi"));
}

TEST_F(VpaLearnerTest, AnIdleFirstSampleDoesNotHideTheRestOfItsWindow) {
  Sample("0/0");
  Run(absl::Minutes(20), "0/400Mi");
  EXPECT_EQ(Target("memory"), Q("511772986"));
}

TEST_F(VpaLearnerTest, AKillCountsFromTheRequestInForce) {
  learner->AddKill(Kill("-/600Mi"), now);
  EXPECT_EQ(Targets(), "app=-/920733364");
}

TEST_F(VpaLearnerTest, AKillThatTheBusRepeatsAfterARestartCountsOnce) {
  const v1::OomKill kill = Kill("-/600Mi");
  learner->AddKill(kill, now);
  const Learner::Snapshot saved = Save();
  Restart();
  learner->AddKill(kill, now);
  Restore(saved);
  learner->AddKill(kill, now);
  EXPECT_EQ(Save().state.SerializeAsString(), saved.state.SerializeAsString());
}

TEST_F(LearnerTest, AKillThatComesBeforeTheLoadEndsIsKept) {
  Run(kDay, "1/300Mi");
  const Learner::Snapshot saved = Save();
  Restart();
  learner->AddKill(Kill("1/1Gi"), now);
  Restore(saved);
  EXPECT_GE(Target("memory"), Q("400Mi"));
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
  EXPECT_EQ(Targets(), "app=5m/16Mi server=5m/16Mi");
  Run(absl::Hours(1), "1m/1Mi");
  EXPECT_EQ(Targets(), "server=5m/16Mi");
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

TEST_F(LearnerTest, NoiseBelowTheTargetCausesNoSaveButASurgeIsAdvisedAndSavedAtOnce) {
  auto next = [&, count = 0]() mutable {
    now += absl::Minutes(1);
    Sample(absl::StrCat(900 + (++count * 37 % 100), "m/1Gi"));
  };
  for (int minute = 0; minute < 50 * 60; ++minute) next();
  Save();
  for (int minute = 0; minute < 55; ++minute) {
    next();
    ASSERT_FALSE(learner->IsSaveDue(now)) << minute;
  }
  now += absl::Minutes(1);
  Sample("3/1Gi");
  EXPECT_GE(Target("cpu"), Q("3"));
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

TEST_F(LearnerTest, SamplesAndKillsFromAWrongClockCountAsOfNow) {
  pod->set_started_unix_seconds(absl::ToUnixSeconds(now - 30 * kDay));
  for (const forecast::Model model : {forecast::Model::kSnug, forecast::Model::kVpa}) {
    flags.model = model;
    Restart();
    learner->Begin(false, now);
    Run(2 * kDay, "1/1Gi");
    node_ahead = 9 * kDay;
    Run(absl::Hours(1), "1/200Mi");
    v1::OomKill kill = Kill("1/100Mi");
    kill.mutable_pod()->set_evicted_unix_seconds(absl::ToUnixSeconds(now + node_ahead));
    kill.set_evicted_at_bytes(Q("200Mi").Units());
    learner->AddKill(kill, now);
    EXPECT_GE(Peak(), Q("1Gi"));
    EXPECT_EQ(Save().summary.expires_unix_seconds(), absl::ToUnixSeconds(now + 8 * kDay));
    node_ahead = -9 * kDay;
    Sample("1/2Gi");
    EXPECT_GE(Peak(), Q("2Gi"));
    node_ahead = absl::ZeroDuration();
  }
}

TEST_F(LearnerTest, TimeThatGoesBackLowersNoAdviceAndMissesNoPeak) {
  Run(5 * kDay, "100m/200Mi");
  Run(5 * kDay + absl::Minutes(20), "1/1Gi");
  const std::string before = Targets();
  for (const absl::Duration behind : {6 * kDay, 9 * kDay}) {
    now -= behind;
    Sample("1/1Gi");
    EXPECT_EQ(Targets(), before);
    now += behind;
  }
  now -= 9 * kDay;
  Sample("1/2Gi");
  now += 9 * kDay;
  EXPECT_GE(Peak(), Q("2Gi"));
  EXPECT_GE(Target("memory"), Q("2Gi"));
}

TEST_F(LearnerTest, AStoredKillFromAClockThatWasAheadAgesNoHistory) {
  Run(kDay, "1/1Gi");
  Learner::Snapshot saved = Save();
  v1::SavedContainer& app = *saved.state.mutable_containers(0);
  app.set_last_kill_unix_millis(absl::ToUnixMillis(now + 9 * kDay));
  app.set_last_sample_unix_millis(app.last_kill_unix_millis());
  Restart();
  Restore(saved);
  Run(absl::Hours(1), "1/200Mi");
  EXPECT_GE(Peak(), Q("1Gi"));
}

TEST_F(LearnerTest, AnOldBackupKeepsTheNotedPeakOfTheHoursThatItLacks) {
  Resize("1/1Gi -/2Gi", "1/1Gi -/2Gi");
  Run(9 * kDay, "1/1Gi");
  const Learner::Snapshot backup = Save();
  const apis::MemoryPeaks peaks = {{"app", Q("3Gi").Units()}};
  v1::Condition& noted = *policy->mutable_status()->add_conditions();
  noted.set_type(apis::kMemoryPeakCondition);
  noted.set_message(apis::PeaksMessage(peaks, policy->target()));
  Restart();
  Restore(backup);
  EXPECT_EQ(learner->PeaksToNote(*policy, now), peaks);
  Run(8 * kDay, "1/1Gi");
  EXPECT_THAT(learner->PeaksToNote(*policy, now), testing::IsEmpty());
}

TEST_F(LearnerTest, TwoHistoriesAddUpAndCopiesOfThemCountOnce) {
  for (const forecast::Model model : {forecast::Model::kSnug, forecast::Model::kVpa}) {
    flags.model = model;
    Restart();
    learner->Begin(false, now);
    Run(2 * kDay, "2/3Gi");
    const Learner::Snapshot backup = Save();
    Restart();
    learner->Begin(false, now);
    Run(absl::Minutes(20), "100m/4Gi");
    const Learner::Snapshot young = Save();
    Restore(backup);
    EXPECT_GE(Target("cpu"), Q("2"));
    EXPECT_GE(Peak(), Q("4Gi"));
    const Learner::Snapshot both = Save();
    EXPECT_EQ(both.summary.containers(0).hours_sampled(), 49);
    for (const Learner::Snapshot* copy : {&backup, &young, &both}) {
      Restore(*copy);
      EXPECT_EQ(learner->IsSaveDue(now), copy != &both);
      EXPECT_EQ(Save().state.SerializeAsString(), both.state.SerializeAsString());
    }
  }
}

TEST_F(LearnerTest, ACopyThatAWrongClockHasDatedPushesOutNothing) {
  now += 20 * kDay;
  Sample("100m/200Mi");
  const Learner::Snapshot misdated = Save();
  now = kNow;
  Restart();
  learner->Begin(false, now);
  Run(kDay, "1/1Gi");
  Restore(misdated);
  EXPECT_GE(Peak(), Q("1Gi"));
  EXPECT_TRUE(learner->IsSaveDue(now));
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
