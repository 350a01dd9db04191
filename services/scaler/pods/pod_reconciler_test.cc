#include "services/scaler/pods/pod_reconciler.h"

#include <absl/strings/match.h>
#include <absl/strings/substitute.h>

#include "libs/apis/fields.h"
#include "libs/apis/pod.h"
#include "libs/apis/sizing_record.h"
#include "libs/resources/selector.h"
#include "libs/runtime/testing/fake_budget.h"
#include "libs/runtime/testing/reconciler_fixture.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kRecord = "statefulset-web";
constexpr const char* kCreateRecord = "create sizingrecords/statefulset-web";
constexpr const char* kPatchRecord = "patch sizingrecords/statefulset-web";

class PodReconcilerTest : public ReconcilerFixture {
 protected:
  PodReconcilerTest() { api.Watch(apis::kSizingRecord, apis::RecordFromJson); }

  void AddPods(int count, absl::string_view sizes) {
    for (int i = 0; i < count; ++i) AddPod(absl::StrCat("web-", i), sizes);
  }

  void Advise(const std::string& mode, absl::string_view target) {
    constexpr absl::string_view kStatus = R"({"status": {"recommendation": {
      "containerRecommendations": [
        {"containerName": "app", "target": $0, "lowerBound": $0, "upperBound": $0}]}}})";
    AddVpa(mode);
    api.Edit(apis::kVerticalPodAutoscaler, "web",
             absl::Substitute(kStatus, apis::Serialize(apis::WriteQuantities(Amounts(target)))));
  }

  void Kill(const std::string& pod) {
    constexpr absl::string_view kStatus = R"({"status": {"containerStatuses": [{"name": "app",
      "restartCount": 1, "lastState": {"terminated": {"reason": "OOMKilled", "finishedAt": "$0"}}
      }]}})";
    api.Edit(apis::kPod, pod, absl::Substitute(kStatus, FormatSeconds(clock.Now())));
  }

  v1::SizingRecord Record() const {
    return Must(apis::RecordFromJson(api.Get(apis::kSizingRecord, kRecord).root()));
  }

  // Of the writes since the last call, those that contain `text`.
  std::vector<std::string> Take(absl::string_view text) {
    std::vector<std::string> writes = api.TakeWrites();
    std::erase_if(writes, [&](const std::string& each) { return !absl::StrContains(each, text); });
    return writes;
  }

  apis::ClusterState state;
  FakeBudget budget;
  cluster_state::ClusterView view{source, clock, [this] { return state; }, settings::Defaults()};
  scaler::RecentUsage usage;
  std::vector<std::string> decisions;
  const scaler::Context context{environment,
                                budget,
                                view,
                                usage,
                                view.settings(),
                                [this](absl::string_view, const v1::ObjectMeta& object,
                                       absl::string_view reason, const std::string&) {
                                  decisions.push_back(absl::StrCat(object.name(), ": ", reason));
                                }};
  scaler::PodReconciler reconciler{context};
};

TEST_F(PodReconcilerTest, ACustomWorkloadClaimsARecordThatNotesNoGroup) {
  constexpr absl::string_view kRollout =
      R"("apiVersion": "argoproj.io/v1", "kind": "Rollout", "name": "web")";
  AddPods(1, "100m/128Mi -/128Mi");
  Advise("InPlace", "100m/128Mi");
  api.Edit(apis::kPod, "web-0",
           absl::Substitute(R"({"metadata": {"ownerReferences": [{$0, "controller": true}]}})",
                            kRollout));
  api.Edit(apis::kVerticalPodAutoscaler, "web",
           absl::Substitute(R"({"spec": {"targetRef": {$0}}})", kRollout));
  Kill("web-0");
  RunFor(absl::Minutes(1));
  api.Edit(apis::kSizingRecord, "rollout-web", R"({"metadata": {"annotations": null}})");
  api.TakeWrites();
  RunFor(absl::Seconds(10));
  EXPECT_THAT(Take("sizingrecords"), ElementsAre("patch sizingrecords/rollout-web"));
  EXPECT_EQ(Must(apis::RecordFromJson(api.Get(apis::kSizingRecord, "rollout-web").root()))
                .target()
                .group(),
            "argoproj.io");
}

class OwnedPodsTest : public PodReconcilerTest {
 protected:
  static constexpr absl::string_view kPool =
      R"("apiVersion": "example.com/v1", "kind": "Pool", "name": "web")";

  void AddOwnedPod(const std::string& name) {
    AddPod(name, "100m/1Gi");
    api.Edit(apis::kPod, name,
             absl::Substitute(R"({"metadata": {"labels": {"app": "web"},
        "ownerReferences": [{$0, "controller": true}]}})",
                              kPool));
  }
  void AddOwned(const std::string& mode, bool has_scale) {
    v1::Workload pool;
    if (has_scale) *pool.mutable_selector() = Must(ParseSelector("app=web"));
    listing.Put(apis::kScale.Id(), {"shop", "Pool.example.com/web"}, pool);
    AddOwnedPod("web-0");
    AddOwnedPod("web-1");
    Advise(mode, "500m/1Gi");
    api.Edit(apis::kVerticalPodAutoscaler, "web",
             absl::Substitute(R"({"spec": {"targetRef": {$0}}})", kPool));
  }
  v1::OwnerConduct Conduct() const {
    return Must(apis::RecordFromJson(api.Get(apis::kSizingRecord, "pool-web").root())).owner();
  }
};

TEST_F(OwnedPodsTest, OneGrowsFirstAndOnlyOnceItsWatchIsRecorded) {
  api.Answer("create sizingrecords", absl::PermissionDeniedError("exceeded quota"));
  AddOwned("InPlace", /*has_scale=*/false);
  RunFor(absl::Minutes(1));
  EXPECT_THAT(Take("/resize"), IsEmpty());
  EXPECT_THAT(api.TakeEvents(), Contains(testing::EndsWith("ResizeRefused")));
  api.Answer("create sizingrecords", absl::OkStatus());
  while (!api.Get(apis::kSizingRecord, "pool-web").root() && clock.Now() < kNow + absl::Hours(1))
    RunFor(absl::Seconds(1));
  RunFor(absl::Seconds(110));
  EXPECT_THAT(Take("/resize"),
              ElementsAre("patch pods/" + Conduct().watched().pod_name() + "/resize"));
  RunFor(absl::Seconds(20));
  EXPECT_THAT(Take("/resize"), testing::SizeIs(1));
}

TEST_F(OwnedPodsTest, NoneIsEvictedWithoutAScale) {
  AddOwned("Recreate", /*has_scale=*/false);
  RunFor(absl::Hours(1));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  EXPECT_THAT(api.TakeEvents(), Contains("web-0: CannotEvict"));
}

TEST_F(OwnedPodsTest, SnugsOwnEvictionIsNotBlamedOnTheOwner) {
  AddOwned("InPlaceOrRecreate", /*has_scale=*/true);
  api.Answer("/resize", absl::FailedPreconditionError("the runtime cannot resize"));
  RunFor(absl::Minutes(1));
  EXPECT_THAT(Take("create pods/"), ElementsAre("create pods/web-0/eviction"));
  AddOwnedPod("web-2");
  RunFor(absl::Minutes(1));
  EXPECT_EQ(Conduct().why(), "");
}

TEST_F(PodReconcilerTest, APodGrowsAtOnceAfterItsOriginalSizeIsWrittenAndThenRests) {
  AddPods(1, "100m/128Mi");
  Advise("InPlace", "500m/256Mi");
  Settle();
  EXPECT_THAT(api.TakeWrites(), ElementsAre("patch pods/web-0", "patch pods/web-0/resize"));
  EXPECT_EQ(SizeOfPod("web-0"), "500m/256Mi");
  EXPECT_THAT(api.TakeEvents(), ElementsAre("web-0: Advised"));
  EXPECT_THAT(decisions, ElementsAre("web-0: Advised"));
  RunFor(absl::Hours(24));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
}

TEST_F(PodReconcilerTest, ACanaryIsRecordedBeforeItShrinksAndTheOthersFollowAfterTheWindow) {
  AddPods(3, "1/1Gi");
  Advise("InPlace", "500m/1Gi");
  Settle();
  const std::vector<std::string> writes = api.TakeWrites();
  EXPECT_THAT(writes, Contains("patch pods/web-0/resize"));
  EXPECT_EQ(writes.at(0), kCreateRecord);
  EXPECT_EQ(Record().canary().pod_uid(), api.Get(apis::kPod, "web-0")["metadata"]["uid"].String());

  RunFor(absl::Minutes(2) - absl::Milliseconds(1));
  EXPECT_THAT(Take("pods/"), IsEmpty());
  RunFor(absl::Milliseconds(1));
  EXPECT_THAT(Take("/resize"), ElementsAre("patch pods/web-1/resize", "patch pods/web-2/resize"));
  EXPECT_EQ(SizeOfPod("web-2"), "500m/1Gi");

  RunFor(absl::Minutes(16));
  EXPECT_THAT(api.TakeWrites(), ElementsAre("delete sizingrecords/statefulset-web"));
}

TEST_F(PodReconcilerTest, ACanaryThatGoesBeforeItsWatchBeginsIsSoonReplaced) {
  api.Answer("patch pods/web-0/resize", absl::UnavailableError("the server is busy"));
  AddPods(2, "1/1Gi");
  Advise("InPlace", "500m/1Gi");
  RunFor(absl::Seconds(1));
  ASSERT_EQ(SizeOfPod("web-1"), "1/1Gi");
  // As after a new list, it is never seen to be ending.
  api.Remove(apis::kPod, "web-0");
  RunFor(absl::Seconds(5));
  EXPECT_EQ(SizeOfPod("web-1"), "500m/1Gi");
}

TEST_F(PodReconcilerTest, NothingShrinksWhileTheCanaryCannotBeRecorded) {
  api.Answer(kCreateRecord, absl::UnavailableError("the server is busy"));
  AddPods(2, "1/1Gi");
  Advise("InPlace", "500m/1Gi");
  RunFor(absl::Minutes(5));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  api.Answer(kCreateRecord, absl::OkStatus());
  RunFor(absl::Seconds(30));
  EXPECT_THAT(Take("/resize"), testing::SizeIs(1));
}

TEST_F(PodReconcilerTest, AHarmedCanaryIsRolledBackAndTheOthersNeverShrink) {
  AddPods(2, "1/1Gi");
  Advise("InPlace", "500m/512Mi");
  RunFor(absl::Minutes(1));
  EXPECT_THAT(Take("/resize"), ElementsAre("patch pods/web-0/resize"));
  Kill("web-0");
  RunFor(absl::Hours(1));
  EXPECT_THAT(Take("/resize"), ElementsAre("patch pods/web-0/resize"));
  EXPECT_EQ(SizeOfPod("web-0"), "1/1Gi");
  EXPECT_TRUE(budget.state.undone.contains("shop/statefulset-web"));
}

TEST_F(PodReconcilerTest, ARollbackThatLosesTheRaceForTheLeaseIsCountedLater) {
  AddPods(2, "1/1Gi");
  Advise("InPlace", "500m/512Mi");
  RunFor(absl::Minutes(1));
  budget.answer = absl::AbortedError("the object has been modified");
  Kill("web-0");
  RunFor(absl::Minutes(1));
  EXPECT_EQ(SizeOfPod("web-0"), "1/1Gi");
  budget.answer = absl::OkStatus();
  RunFor(absl::Seconds(30));
  EXPECT_TRUE(budget.state.undone.contains("shop/statefulset-web"));
}

TEST_F(PodReconcilerTest, AStopOnShrinkingHoldsOnlyItsOwnNamespace) {
  state.shrinking_stopped_in = {{"shop", clock.Now() + absl::Hours(1)},
                                {"tenant", clock.Now() + absl::Hours(6)}};
  AddPods(1, "1/1Gi");
  Advise("InPlace", "500m/1Gi");
  RunFor(absl::Minutes(59));
  EXPECT_THAT(api.TakeEvents(), ElementsAre("web-0: ShrinkingStopped"));
  RunFor(absl::Minutes(2));
  EXPECT_EQ(SizeOfPod("web-0"), "500m/1Gi");
}

TEST_F(PodReconcilerTest, APermitThatCannotBeRecordedCostsNoBudgetAndIsNamedInAnEvent) {
  api.Answer(kCreateRecord, absl::PermissionDeniedError("exceeded quota"));
  AddPods(2, "100m/128Mi");
  Advise("Recreate", "500m/256Mi");
  RunFor(absl::Minutes(5));
  EXPECT_THAT(Take("create pods/"), IsEmpty());
  EXPECT_THAT(api.TakeEvents(), ElementsAre("web-0: CannotEvict", "web-1: CannotEvict"));
  EXPECT_THAT(budget.state.recovering, IsEmpty());
  EXPECT_LE(budget.state.paid_until, clock.Now());
}

TEST_F(PodReconcilerTest, AWorkloadThatIsDeletedGivesUpItsPlaceAmongTheRecovering) {
  AddPods(2, "100m/128Mi");
  Advise("Recreate", "500m/256Mi");
  Settle();
  ASSERT_THAT(budget.state.recovering, testing::SizeIs(1));
  api.Remove(apis::kVerticalPodAutoscaler, "web");
  api.Remove(apis::kSizingRecord, kRecord);
  RunFor(absl::Seconds(5));
  EXPECT_THAT(budget.state.recovering, IsEmpty());
}

TEST_F(PodReconcilerTest, ADeletedWorkloadGivesUpItsPlaceEvenIfItsVpaStays) {
  AddPods(2, "100m/128Mi");
  Advise("Recreate", "500m/256Mi");
  Settle();
  ASSERT_THAT(budget.state.recovering, testing::SizeIs(1));
  for (const char* pod : {"web-0", "web-1"}) api.Remove(apis::kPod, pod);
  RunFor(absl::Minutes(1));
  EXPECT_THAT(budget.state.recovering, IsEmpty());
}

TEST_F(PodReconcilerTest, APodThatWaitsForOthersSlowRecoverySaysSo) {
  for (int i = 0; i < 10; ++i) budget.state.recovering[absl::StrCat(i, "/web")] = clock.Now();
  AddPods(2, "100m/128Mi");
  Advise("Recreate", "500m/256Mi");
  RunFor(absl::Minutes(1));
  EXPECT_THAT(api.TakeEvents(), IsEmpty());
  RunFor(absl::Minutes(2));
  EXPECT_THAT(api.TakeEvents(),
              testing::UnorderedElementsAre("web-0: CannotEvict", "web-1: CannotEvict"));
}

TEST_F(PodReconcilerTest, ABoostEndsOnTime) {
  AddPods(1, "1500m/256Mi");
  Advise("InPlace", "500m/256Mi");
  api.Edit(apis::kVerticalPodAutoscaler, "web", R"({"spec": {"startupBoost": {
    "cpu": {"type": "Factor", "factor": 3, "durationSeconds": 90}}}})");
  constexpr absl::string_view kBoostedAndJustReady = R"({
    "metadata": {"annotations": {"vpaCpuStartupBoost/app": "{\"requests\": {\"cpu\": \"500m\"}}"}},
    "status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "$0"}]}})";
  api.Edit(apis::kPod, "web-0", absl::Substitute(kBoostedAndJustReady, FormatSeconds(clock.Now())));
  RunFor(absl::Seconds(90) - absl::Milliseconds(1));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  RunFor(absl::Milliseconds(1));
  EXPECT_EQ(SizeOfPod("web-0"), "500m/256Mi");
  EXPECT_THAT(decisions, ElementsAre("web-0: BoostEnded"));
}

TEST_F(PodReconcilerTest, AKillIsRecordedAndThenItsPodGetsMoreMemory) {
  AddPods(2, "500m/256Mi 1/256Mi");
  Advise("InPlace", "500m/256Mi");
  RunFor(absl::Minutes(1));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  Kill("web-1");
  Settle();
  EXPECT_EQ(api.TakeWrites().at(0), kCreateRecord);
  EXPECT_EQ(Show(Record().rescues(0).least()), "-/256Mi -/512Mi");
  EXPECT_EQ(SizeOfPod("web-0"), "500m/256Mi 1/256Mi");
  EXPECT_EQ(SizeOfPod("web-1"), "500m/256Mi 1/512Mi");
}

TEST_F(PodReconcilerTest, AKillCountsEvenIfItsPodIsGone) {
  AddPods(3, "500m/256Mi 1/256Mi");
  Advise("InPlace", "500m/256Mi");
  Kill("web-1");
  v1::OomKill kill;
  kill.set_container("app");
  *kill.mutable_pod() = Must(apis::PodFromJson(api.Get(apis::kPod, "web-1").root()));
  api.Remove(apis::kPod, "web-1");
  Settle();
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  reconciler.OnKill(kill);
  // It takes two pods for all to follow.
  Kill("web-2");
  Settle();
  EXPECT_EQ(SizeOfPod("web-0"), "500m/256Mi 1/512Mi");
}

TEST_F(PodReconcilerTest, AnEvictionWaitsForItsPermitAndTheNextForTheReplacement) {
  AddPods(2, "100m/128Mi");
  Advise("Recreate", "500m/256Mi");
  RunFor(absl::Minutes(1));
  EXPECT_THAT(api.TakeWrites(),
              ElementsAre("try pods/web-0/eviction", "ask pods/web-0", "ask pods/web-0",
                          kCreateRecord, "create pods/web-0/eviction"));
  EXPECT_TRUE(budget.state.recovering.contains("shop/statefulset-web"));

  AddPod("web-0", "500m/256Mi");
  RunFor(absl::Seconds(10));
  const std::vector<std::string> writes = api.TakeWrites();
  ASSERT_GE(writes.size(), 5);
  EXPECT_THAT(std::vector(writes.end() - 5, writes.end()),
              ElementsAre("try pods/web-1/eviction", "ask pods/web-1", "ask pods/web-1",
                          kPatchRecord, "create pods/web-1/eviction"));
}

TEST_F(PodReconcilerTest, APolicyThatRefusesTheAnnotationsIsNamedInAnEvent) {
  api.Answer("patch pods/",
             absl::FailedPreconditionError("ValidatingAdmissionPolicy 'frozen' denied request"));
  AddPods(1, "100m/128Mi");
  Advise("InPlaceOrRecreate", "500m/256Mi");
  RunFor(absl::Minutes(10));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  EXPECT_THAT(api.TakeEvents(), ElementsAre("web-0: ResizeRefused"));
}

TEST_F(PodReconcilerTest, AnEvictionWaitsForTheDisruptionBudgetAndSaysSoOnce) {
  api.Answer("/eviction", absl::ResourceExhaustedError("it would violate the disruption budget"));
  AddPods(2, "100m/128Mi");
  Advise("Recreate", "500m/256Mi");
  RunFor(absl::Minutes(30));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  EXPECT_THAT(api.TakeEvents(), ElementsAre("web-0: CannotEvict", "web-1: CannotEvict"));
  api.Answer("/eviction", absl::OkStatus());
  RunFor(absl::Seconds(10));
  EXPECT_THAT(Take("create pods/"), testing::SizeIs(1));
}

TEST_F(PodReconcilerTest, AnEvictionWaitsForTheClustersBudget) {
  // By default a restart costs 5 s, and ten may be unpaid. So the next one is due in a minute.
  budget.state.paid_until = clock.Now() + absl::Seconds(45) + absl::Minutes(1);
  AddPods(2, "100m/128Mi");
  Advise("Recreate", "500m/256Mi");
  RunFor(absl::Seconds(59));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  RunFor(absl::Seconds(30));
  EXPECT_THAT(Take("create pods/"), testing::SizeIs(1));
}

TEST_F(PodReconcilerTest, APodThatCannotBeResizedIsEvictedIfItsModeAllows) {
  api.Answer("/resize", absl::FailedPreconditionError("the node does not support it"));
  AddPods(2, "100m/128Mi");
  Advise("InPlaceOrRecreate", "500m/256Mi");
  RunFor(absl::Seconds(5));
  EXPECT_THAT(Take("create pods/"), ElementsAre("create pods/web-0/eviction"));
  EXPECT_THAT(api.TakeEvents(), Contains("web-0: ResizeRefused"));
}

TEST_F(PodReconcilerTest, AStaleViewShrinksNothing) {
  listing.set_stale(true);
  AddPods(1, "1/1Gi");
  Advise("InPlace", "500m/1Gi");
  RunFor(absl::Minutes(1));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  listing.set_stale(false);
  RunFor(runtime::kSoon);
  EXPECT_EQ(SizeOfPod("web-0"), "500m/1Gi");
}

TEST_F(PodReconcilerTest, TheEndOfAPauseIsActedOnAtOnce) {
  state.paused = true;
  AddPods(1, "100m/128Mi");
  Advise("InPlace", "500m/256Mi");
  RunFor(absl::Hours(1));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  state.paused = false;
  reconciler.OnClusterChange();
  Settle();
  EXPECT_EQ(SizeOfPod("web-0"), "500m/256Mi");
}

}  // namespace
}  // namespace snug::test
