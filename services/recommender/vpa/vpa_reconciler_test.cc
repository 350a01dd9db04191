#include "services/recommender/vpa/vpa_reconciler.h"

#include <stdexcept>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "libs/apis/memory_peaks.h"
#include "libs/apis/pod.h"
#include "libs/apis/usage_history.h"
#include "libs/apis/vpa.h"
#include "libs/runtime/cluster_clock.h"
#include "libs/runtime/testing/reconciler_fixture.h"

namespace snug::test {
namespace {

using recommender::VpaReconciler;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kHistory = "statefulset-web";
constexpr const char* kCreateHistory = "create usagehistories/statefulset-web";
constexpr const char* kSaveHistory = "patch usagehistories/statefulset-web";
constexpr const char* kWriteAdvice = "patch verticalpodautoscalers/web/status";

class VpaReconcilerTest : public ReconcilerFixture {
 protected:
  VpaReconcilerTest() {
    api.Watch(apis::kUsageHistory, apis::UsageSummaryFromJson);
    AddVpa("InPlace");
    AddPod("web-0", "2/1Gi 2/1Gi");
    RunFor(absl::Seconds(1));
    api.TakeWrites();
  }

  void Sample(absl::string_view amounts, const std::string& pod = "web-0") {
    v1::UsageBatch batch;
    batch.set_namespace_(FakeApiServer::kNamespace);
    v1::PodUsage& usage = *batch.add_pods();
    usage.set_name(pod);
    usage.set_sampled_unix_millis(absl::ToUnixMillis(clock.Now()));
    v1::ContainerUsage& container = *usage.add_containers();
    container.set_name("app");
    container.set_cpu_millicores(Find(Amounts(amounts), "cpu").value().Millis());
    container.set_memory_bytes(Find(Amounts(amounts), "memory").value().Units());
    reconciler.OnUsage(batch);
    Settle();
  }

  // Takes a sample at the end of each step.
  void Use(absl::string_view amounts, absl::Duration span,
           absl::Duration step = absl::Minutes(10)) {
    for (const absl::Time end = clock.Now() + span; clock.Now() < end;) {
      RunFor(step);
      Sample(amounts);
    }
  }

  v1::PolicyStatus Status() const {
    return Must(apis::PolicyFromVpa(api.Get(apis::kVerticalPodAutoscaler, "web").root())).status();
  }
  Quantity Target(const std::string& resource) const {
    return Find(Status().advice().at(0).target(), resource).value();
  }
  bool IsLowInConfidence() const {
    return absl::c_any_of(Status().conditions(), [](const v1::Condition& condition) {
      return condition.type() == "LowConfidence" && condition.status() == "True";
    });
  }
  // "reason: message", or "absent".
  std::string Condition(const std::string& type) const {
    const v1::PolicyStatus status = Status();
    for (const v1::Condition& each : status.conditions()) {
      if (each.type() == type) return absl::StrCat(each.reason(), ": ", each.message());
    }
    return "absent";
  }

  void Kill(absl::string_view in_force) {
    v1::OomKill kill;
    kill.set_container("app");
    *kill.mutable_pod() = Must(apis::PodFromJson(api.Get(apis::kPod, "web-0").root()));
    v1::Container& app = *kill.mutable_pod()->mutable_containers(0);
    *app.mutable_in_force() = Sizes(in_force);
    app.mutable_oom_kill()->set_killed_unix_seconds(absl::ToUnixSeconds(clock.Now()));
    reconciler.OnKill(kill);
    Settle();
  }

  void PutRecord(v1::SizingRecord record) {
    record.mutable_meta()->set_namespace_(FakeApiServer::kNamespace);
    record.mutable_meta()->set_name("statefulset-web");
    listing.Put(apis::kSizingRecord.Id(), std::move(record));
    RunFor(absl::Seconds(1));
  }

  // The clock of the recommender's machine.
  struct MachineClock final : Clock {
    explicit MachineClock(const Clock& right) : truth(right) {}
    absl::Time Now() const override { return truth.Now() + ahead; }
    Instant Monotonic() const override { return truth.Monotonic(); }

    const Clock& truth;
    absl::Duration ahead;
  };

  MachineClock machine{clock};
  runtime::ClusterClock cluster_clock{machine, api, {}};
  const runtime::Environment on_machine{cluster_clock, options, registry, source, queues, api, api};
  VpaReconciler reconciler{on_machine, {}};
};

TEST_F(VpaReconcilerTest, CpuAdviceFollowsASurgeAtOnceUnlessAReplicaIsStarting) {
  Use("400m/400Mi", absl::Hours(3));
  const Quantity before = Target("cpu");
  AddPod("web-1", "2/1Gi 2/1Gi");
  api.Edit(apis::kPod, "web-1", R"({"status": {"conditions": []}})");
  Use("800m/400Mi", absl::Minutes(3), absl::Minutes(1));
  EXPECT_EQ(Target("cpu"), before);
  // A pod that stays unready is not starting.
  Use("400m/400Mi", absl::Minutes(10));
  Use("1500m/400Mi", absl::Minutes(1), absl::Minutes(1));
  EXPECT_GE(Target("cpu"), Q("1500m"));
}

TEST_F(VpaReconcilerTest, AdviceAppearsFromSamplesAfterTheirHistoryIsSaved) {
  EXPECT_THAT(Status().advice(), IsEmpty());
  Sample("400m/400Mi");
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kCreateHistory, kWriteAdvice));
  EXPECT_EQ(Condition("RecommendationProvided"), "SnugModel: ");
  EXPECT_GE(Target("cpu"), Q("400m"));
  EXPECT_LT(Target("cpu"), Q("2"));
  EXPECT_GE(Target("memory"), Q("400Mi"));
}

TEST_F(VpaReconcilerTest, ConfidenceComesWithADayOfHistory) {
  Use("400m/400Mi", absl::Hours(23));
  EXPECT_TRUE(IsLowInConfidence());
  Use("400m/400Mi", absl::Hours(2));
  EXPECT_FALSE(IsLowInConfidence());
}

TEST_F(VpaReconcilerTest, SteadyUsageIsSavedOnceAnHour) {
  Sample("400m/400Mi");
  api.TakeWrites();
  for (int hour = 0; hour < 3; ++hour) {
    Use("400m/400Mi", absl::Minutes(59), absl::Minutes(1));
    EXPECT_THAT(api.TakeWrites(), IsEmpty());
    Use("400m/400Mi", absl::Minutes(1), absl::Minutes(1));
    EXPECT_THAT(api.TakeWrites(), Contains(kSaveHistory).Times(1));
  }
}

TEST_F(VpaReconcilerTest, AKillIsSavedAtOnceAndRaisesTheAdviceOnlyWithoutALimit) {
  Sample("400m/100Mi");
  RunFor(absl::Minutes(1));
  api.TakeWrites();
  Kill("2/1Gi 2/1Gi");
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kSaveHistory));
  RunFor(absl::Minutes(1));
  Kill("2/1Gi");
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kSaveHistory, kWriteAdvice));
  EXPECT_GE(Target("memory"), Q("200Mi"));
}

TEST_F(VpaReconcilerTest, AKillBeforeAnySampleIsSavedAndGivesNoAdvice) {
  Kill("2/1Gi 2/1Gi");
  EXPECT_THAT(api.TakeWrites(), Contains(kCreateHistory));
  EXPECT_THAT(Status().advice(), IsEmpty());
}

TEST_F(VpaReconcilerTest, AFillWithACauseIsAConditionAndCapsWhatIsLearned) {
  v1::SizingRecord record;
  v1::Fill& fill = *record.add_fills();
  fill.set_name("app");
  fill.set_seen_unix_seconds(absl::ToUnixSeconds(clock.Now()));
  PutRecord(record);
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");

  fill.set_why("it fills each limit");
  *fill.mutable_held_limit() = ToProto(Q("500Mi"));
  for (const auto& [cause, reason] : {std::pair(v1::FILL_CAUSE_LEAK, "Leak"),
                                      {v1::FILL_CAUSE_CACHE, "Cache"},
                                      {v1::FILL_CAUSE_HEAP, "Heap"}}) {
    fill.set_cause(cause);
    PutRecord(record);
    EXPECT_EQ(Condition("UseFillsLimit"), absl::StrCat(reason, ": app: it fills each limit"));
  }
  Use("400m/1000Mi", absl::Hours(3));
  EXPECT_LT(Target("memory"), Q("750Mi"));

  PutRecord({});
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
}

TEST_F(VpaReconcilerTest, AFailedSaveHoldsUpNoAdviceAndIsTriedAgainAfterTenSeconds) {
  api.Answer(kCreateHistory, absl::UnavailableError("the server is busy"));
  Sample("400m/400Mi");
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kWriteAdvice));
  api.Answer(kCreateHistory, absl::OkStatus());
  Use("400m/400Mi", absl::Seconds(9), absl::Seconds(1));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  Use("400m/400Mi", absl::Seconds(1), absl::Seconds(1));
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kCreateHistory));
}

TEST_F(VpaReconcilerTest, AVpaThatComesBackStartsFromTheSavedHistory) {
  Use("400m/400Mi", absl::Minutes(30));
  const Quantity advised = Target("memory");
  api.TakeWrites();
  api.Remove(apis::kVerticalPodAutoscaler, "web");
  RunFor(absl::Minutes(1));
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kSaveHistory));
  AddVpa("InPlace");
  RunFor(absl::Seconds(1));
  EXPECT_EQ(Target("memory"), advised);
}

TEST_F(VpaReconcilerTest, AHistoryThatNobodyUsesIsDeletedWhenItExpires) {
  Sample("400m/400Mi");
  api.Remove(apis::kVerticalPodAutoscaler, "web");
  RunFor(absl::Minutes(1));
  const v1::UsageSummary saved =
      Must(apis::UsageSummaryFromJson(api.Get(apis::kUsageHistory, kHistory).root()));
  clock.Advance(absl::FromUnixSeconds(saved.expires_unix_seconds() - 1) - clock.Now());
  api.TakeWrites();
  Settle();
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  RunFor(absl::Minutes(2));
  EXPECT_THAT(api.TakeWrites(), ElementsAre("delete usagehistories/statefulset-web"));
}

TEST_F(VpaReconcilerTest, AHistoryInALaterFormatIsLeftAlone) {
  Sample("400m/400Mi");
  api.Edit(apis::kUsageHistory, kHistory, R"({"spec": {"format": 99}})");
  api.TakeWrites();
  Use("400m/400Mi", absl::Hours(2));
  EXPECT_THAT(api.TakeWrites(), testing::Each(kWriteAdvice));
  EXPECT_THAT(api.TakeEvents(), Contains("statefulset-web: HistoryUnreadable"));
}

TEST_F(VpaReconcilerTest, ARecordThatHasExpiredHoldsBackNoSample) {
  const int64_t long_ago = absl::ToUnixSeconds(clock.Now() - absl::Hours(9 * 24));
  v1::SizingRecord record;
  v1::Fill& fill = *record.add_fills();
  fill.set_name("app");
  fill.set_seen_unix_seconds(long_ago);
  fill.set_cause(v1::FILL_CAUSE_LEAK);
  *fill.mutable_held_limit() = ToProto(Q("100Mi"));
  v1::Rescue& rescue = *record.add_rescues();
  rescue.set_name("app");
  rescue.set_killed_unix_seconds(long_ago);
  rescue.set_pod_uid("gone");
  rescue.set_for_new_pods(true);
  PutRecord(record);
  Sample("400m/400Mi");
  EXPECT_GE(Target("memory"), Q("400Mi"));
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
}

// There are 30 hours of history, with a peak above the pod's limit in the first.
class StoredHistoryTest : public VpaReconcilerTest {
 protected:
  StoredHistoryTest() {
    Use("400m/2000Mi", absl::Minutes(50));
    short_backup = Backup();
    Use("400m/400Mi", absl::Hours(29));
    HandOver();
    backup = Backup();
    Sample("400m/400Mi");
    RunFor(absl::Seconds(1));
  }

  std::string Backup() const {
    return absl::StrCat(R"({"spec": )", api.Get(apis::kUsageHistory, kHistory)["spec"].Dump(), "}");
  }
  v1::ContainerSummary Stored() const {
    return Must(apis::UsageSummaryFromJson(api.Get(apis::kUsageHistory, kHistory).root()))
        .containers(0);
  }
  void HandOver() { reconciler.HandOver(bus::Partitions().set(), api, absl::Hours(1)); }
  // Both in memory and in the store.
  void Lose() {
    HandOver();
    api.Remove(apis::kUsageHistory, kHistory);
    RunFor(absl::Seconds(1));
  }
  void ExpectRest() {
    api.TakeWrites();
    RunFor(absl::Minutes(5));
    EXPECT_THAT(api.TakeWrites(), IsEmpty());
  }

  std::string short_backup;
  std::string backup;
};

TEST_F(StoredHistoryTest, ABackupJoinsAYoungHistoryHoweverItIsRestored) {
  const std::function<void()> ways[] = {[&] { api.Edit(apis::kUsageHistory, kHistory, backup); },
                                        [&] { api.Add(apis::kUsageHistory, kHistory, backup); },
                                        [&] { api.Add(apis::kUsageHistory, "restored", backup); }};
  for (const auto& restore : ways) {
    Lose();
    RunFor(absl::Hours(1) - (clock.Now() - kNow) % absl::Hours(1));
    Use("900m/300Mi", absl::Hours(2));
    ASSERT_TRUE(IsLowInConfidence());
    restore();
    RunFor(absl::Seconds(2));
    EXPECT_FALSE(IsLowInConfidence());
    EXPECT_EQ(Stored().hours_sampled(), 32);
    EXPECT_GE(Find(Stored().peak(), "memory"), Q("2000Mi"));
    EXPECT_GE(Find(Stored().peak(), "cpu"), Q("900m"));
    ExpectRest();
  }
}

TEST_F(StoredHistoryTest, OneThatIsDeletedOrReplacedByAShorterIsSavedAgainAtOnce) {
  api.Edit(apis::kUsageHistory, kHistory, short_backup);
  RunFor(absl::Seconds(1));
  EXPECT_EQ(Stored().hours_sampled(), 30);
  api.Remove(apis::kUsageHistory, kHistory);
  RunFor(absl::Seconds(1));
  EXPECT_EQ(Stored().hours_sampled(), 30);
  ExpectRest();
}

TEST_F(StoredHistoryTest, ASaveTakesInABackupThatTheBusHasYetToShow) {
  Lose();
  RunFor(absl::Hours(1));
  Use("400m/400Mi", absl::Seconds(2), absl::Seconds(1));
  api.Edit(apis::kUsageHistory, kHistory, backup);
  HandOver();
  EXPECT_EQ(Stored().hours_sampled(), 31);
}

TEST_F(StoredHistoryTest, AHandOverMendsAnObjectThatHasJustBeenReplacedOrDeleted) {
  const std::function<void()> mishaps[] = {
      [&] { api.Edit(apis::kUsageHistory, kHistory, short_backup); },
      [&] { api.Remove(apis::kUsageHistory, kHistory); }};
  for (const auto& mishap : mishaps) {
    // The history is loaded again, and has no sample to save.
    HandOver();
    RunFor(absl::Hours(1));
    mishap();
    HandOver();
    EXPECT_EQ(Stored().hours_sampled(), 30);
  }
}

TEST_F(StoredHistoryTest, OneThatIsDeletedWithItsVpaStaysDeleted) {
  Use("400m/400Mi", absl::Minutes(1), absl::Minutes(1));
  api.Remove(apis::kVerticalPodAutoscaler, "web");
  api.Remove(apis::kUsageHistory, kHistory);
  ExpectRest();
}

TEST_F(StoredHistoryTest, AHandOverSavesSamplesThatCameBeforeTheLoad) {
  HandOver();
  listing.set_stale(true);
  Sample("400m/3000Mi");
  HandOver();
  EXPECT_EQ(Stored().hours_sampled(), 30);
  EXPECT_GE(Find(Stored().peak(), "memory"), Q("3000Mi"));

  api.Remove(apis::kUsageHistory, kHistory);
  Sample("400m/400Mi");
  HandOver();
  EXPECT_EQ(Stored().hours_sampled(), 1);
}

TEST_F(StoredHistoryTest, AClockThatIsNineDaysOffForEightSecondsChangesNothing) {
  const v1::PolicyStatus status = Status();
  const v1::ContainerSummary stored = Stored();
  for (const int days : {9, -9}) {
    machine.ahead = absl::Hours(24 * days);
    Use("400m/400Mi", absl::Seconds(8), absl::Seconds(1));
    machine.ahead = absl::ZeroDuration();
    Sample("400m/400Mi");
    HandOver();
    EXPECT_EQ(Target("memory"), Find(status.advice(0).target(), "memory"));
    EXPECT_EQ(Stored().hours_sampled(), stored.hours_sampled());
    EXPECT_EQ(FromProto(Stored().peak()), FromProto(stored.peak()));
  }
}

TEST_F(StoredHistoryTest, TheStatusKeepsThePeakOfALostHistoryForEightDays) {
  const apis::MemoryPeaks peaks = {{"app", Find(Stored().peak(), "memory").value().Units()}};
  const auto noted = [&] {
    return apis::PeaksNotedIn(
        Must(apis::PolicyFromVpa(api.Get(apis::kVerticalPodAutoscaler, "web").root())));
  };
  EXPECT_EQ(noted(), peaks);
  Lose();
  EXPECT_EQ(Condition("RecommendationProvided"), "SnugModel: ");
  EXPECT_EQ(noted(), peaks);
  Use("400m/400Mi", absl::Hours(8 * 24), absl::Hours(4));
  EXPECT_EQ(noted(), peaks);
  RunFor(absl::Hours(4) + absl::Minutes(1));
  EXPECT_EQ(Condition("MemoryPeak"), "absent");
}

// Each group has a Rollout "ro", with a pod and a VPA that are named after the group.
class TwinHistoryTest : public VpaReconcilerTest {
 protected:
  static constexpr const char* kArgo = "argoproj.io";
  static constexpr const char* kOther = "example.com";

  void AddRollout(const std::string& group, bool vpa_names_group = true) {
    constexpr absl::string_view kRef = R"("apiVersion": "$0", "kind": "Rollout", "name": "ro")";
    AddPod(group, "4/1Gi");
    api.Edit(apis::kPod, group,
             absl::Substitute(R"({"metadata": {"ownerReferences": [{$0, "controller": true}]}})",
                              absl::Substitute(kRef, group + "/v1")));
    api.Add(apis::kVerticalPodAutoscaler, group,
            absl::Substitute(R"({"spec": {"targetRef": {$0}}})",
                             absl::Substitute(kRef, vpa_names_group ? group + "/v1" : "")));
  }
  // The recommender then has only what it saved.
  void RemoveRollout(const std::string& group) {
    api.Remove(apis::kVerticalPodAutoscaler, group);
    api.Remove(apis::kPod, group);
    RunFor(absl::Minutes(1));
  }
  void Sample(const std::string& group, const std::string& cpu) {
    RunFor(absl::Minutes(1));
    VpaReconcilerTest::Sample(cpu + "/400Mi", group);
  }
  // Leaves "rollout-ro" as release 0.1.0 would, with a use of three cores.
  void StoreAsReleased() {
    AddRollout(kArgo);
    Sample(kArgo, "3");
    RemoveRollout(kArgo);
    api.Edit(apis::kUsageHistory, "rollout-ro", R"({"metadata": {"annotations": null}})");
    Settle();
  }

  Quantity Cpu(const std::string& group) const {
    const v1::SizingPolicy vpa =
        Must(apis::PolicyFromVpa(api.Get(apis::kVerticalPodAutoscaler, group).root()));
    if (vpa.status().advice().empty()) throw std::runtime_error("no advice for " + group);
    return Find(vpa.status().advice(0).target(), "cpu").value();
  }
  std::string GroupIn(const std::string& history) const {
    return Must(apis::UsageSummaryFromJson(api.Get(apis::kUsageHistory, history).root()))
        .target()
        .group();
  }
};

TEST_F(TwinHistoryTest, AReleasedHistoryStaysWithItsWorkloadWhileATwinComesAndGoes) {
  StoreAsReleased();
  AddRollout(kArgo);
  RunFor(absl::Seconds(1));
  EXPECT_GE(Cpu(kArgo), Q("3"));
  EXPECT_EQ(GroupIn("rollout-ro"), kArgo);
  api.TakeWrites();
  RunFor(absl::Minutes(10));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());

  AddRollout(kOther);
  Sample(kOther, "300m");
  Sample(kArgo, "3");
  EXPECT_LT(Cpu(kOther), Q("500m"));
  EXPECT_EQ(GroupIn("rollout.example.com-ro"), kOther);

  RemoveRollout(kArgo);
  RemoveRollout(kOther);
  AddRollout(kOther);
  RunFor(absl::Seconds(1));
  EXPECT_LT(Cpu(kOther), Q("500m"));
  AddRollout(kArgo);
  RunFor(absl::Seconds(1));
  EXPECT_GE(Cpu(kArgo), Q("3"));
}

TEST_F(TwinHistoryTest, TwinsThatSharedAHistoryStartAfresh) {
  StoreAsReleased();
  AddRollout(kArgo);
  AddRollout(kOther);
  Sample(kArgo, "300m");
  Sample(kOther, "3");
  EXPECT_LT(Cpu(kArgo), Q("500m"));
  EXPECT_GE(Cpu(kOther), Q("3"));
  EXPECT_EQ(GroupIn("rollout.argoproj.io-ro"), kArgo);
  EXPECT_EQ(GroupIn("rollout.example.com-ro"), kOther);
}

TEST_F(TwinHistoryTest, ASaveNeverOverwritesWhatATwinHasTaken) {
  AddRollout(kOther);
  Sample(kOther, "300m");
  api.Edit(apis::kUsageHistory, "rollout-ro",
           R"({"metadata": {"annotations": {"snug.dev/target-group": "argoproj.io"}}})");
  Sample(kOther, "300m");
  RemoveRollout(kOther);
  EXPECT_EQ(GroupIn("rollout-ro"), kArgo);
  EXPECT_EQ(GroupIn("rollout.example.com-ro"), kOther);
}

TEST_F(TwinHistoryTest, AVpaThatLeavesOutTheGroupStillLearnsUnderTheUsualName) {
  AddRollout(kArgo, /*vpa_names_group=*/false);
  Sample(kArgo, "3");
  EXPECT_GE(Cpu(kArgo), Q("3"));
  EXPECT_TRUE(api.Get(apis::kUsageHistory, "rollout-ro").root());
}

}  // namespace
}  // namespace snug::test
