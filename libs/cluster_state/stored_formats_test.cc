#include <fstream>
#include <sstream>

#include <nlohmann/json.hpp>

#include "libs/apis/installation.h"
#include "libs/apis/pod.h"
#include "libs/apis/sizing_record.h"
#include "libs/apis/usage_history.h"
#include "libs/cluster_state/cluster_view.h"
#include "libs/cluster_state/listing.h"
#include "libs/forecast/advice.h"
#include "libs/planner/plan_pod.h"
#include "libs/rollout/budget_annotations.h"
#include "libs/rollout/restart_permits.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

// Opens what release 0.1.0 stored, and acts on it. testdata/0.1.0/README.md describes the files.
namespace snug::test {
namespace {

using workloads::Ref;

JsonDocument Released(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(absl::StrCat(SNUG_TESTDATA_DIR, "/0.1.0/", name, ".json")).rdbuf();
  return Parsed(text.str());
}

v1::ObjectRef Argo() { return Ref("Rollout", "web", "argoproj.io"); }
v1::ObjectRef Kruise() { return Ref("StatefulSet", "web", "apps.kruise.io"); }
v1::ObjectRef LongName() { return Ref(workloads::kDeployment, std::string(250, 'a')); }

class StoredFormatsTest : public testing::Test {
 protected:
  template <typename Message>
  void Put(const apis::Kind& kind, Message message) {
    message.mutable_meta()->set_namespace_("shop");
    listing.Put(kind.Id(), std::move(message));
  }
  void OpenHistory(const std::string& name) {
    Put(apis::kUsageHistory, Must(apis::UsageSummaryFromJson(Released(name).root())));
  }
  void OpenRecord(const std::string& name) {
    Put(apis::kSizingRecord, Must(apis::RecordFromJson(Released(name).root())));
  }

  // Gives the workload a VPA with that advice.
  void Advise(absl::string_view sizes, v1::UpdateMode mode = v1::UPDATE_MODE_IN_PLACE) {
    v1::SizingPolicy policy = Advising(sizes);
    policy.set_mode(mode);
    *policy.mutable_target() = workload;
    Put(apis::kVerticalPodAutoscaler, policy);
  }
  v1::Pod PodOfWorkload(absl::string_view sizes, int number = 0) const {
    v1::Pod pod = RunningPod(sizes);
    pod.mutable_meta()->set_name(absl::StrCat("web-", number));
    pod.mutable_meta()->set_uid(absl::StrCat("uid-", number));
    *pod.mutable_meta()->mutable_controller() = workload;
    return pod;
  }

  // The planned size, or the reason why there is none.
  std::string Planned(const v1::Pod& pod) const {
    const planner::Decision decision = PlanPod(pod, view.InputsForRunningPod(pod), kNow);
    return decision.resizes ? Show(decision.pod.value().containers(0).resources())
                            : std::string(NameOf(decision.reason));
  }

  v1::ObjectRef workload = Ref(workloads::kDeployment, "web");
  apis::ClusterState state;
  cluster_state::Listing listing;
  const cluster_state::ClusterView view{listing, kSystemClock, [this] { return state; },
                                        settings::Defaults()};
};

TEST_F(StoredFormatsTest, AHistoryIsFoundAndGivesTheAdviceThatTheReleaseGave) {
  const struct {
    const char* file;
    v1::ObjectRef target;
    const char* advice;
  } cases[] = {{"history_of_deployment", workload, "266m/502Mi"},
               {"history_of_rollout", Argo(), "532m/251Mi"},
               {"history_of_kruise_statefulset", Kruise(), "133m/745Mi"},
               {"history_of_long_name", LongName(), "395m/373Mi"}};
  for (const auto& [file, target, advice] : cases) {
    SCOPED_TRACE(file);
    OpenHistory(file);
    const auto summary = view.HistoryOf("shop", target);
    ASSERT_NE(summary, nullptr);
    EXPECT_EQ(Show(summary->containers(0).target()), advice);

    const v1::SavedHistory saved = Must(apis::SavedHistoryFromJson(Released(file).root()));
    const v1::SizingPolicy policy = Advising("1/1Gi");
    forecast::ContainerHistory container = Must(forecast::ContainerHistory::Restore(
        saved.containers(0), forecast::SettingsFor({}, policy, "app", 1)));
    container.Refresh(kNow);
    EXPECT_EQ(container.hours_sampled(), 73);
    EXPECT_FALSE(container.IsThin());
    forecast::WorkloadHistory history;
    history.emplace("app", std::move(container));
    EXPECT_EQ(Show(forecast::Advise(history, policy).at(0).target()), advice);
  }
}

TEST_F(StoredFormatsTest, AHistoryKeepsAMemoryLimitAboveItsPeak) {
  Advise("250m/128Mi");
  const v1::Pod pod = PodOfWorkload("250m/1Gi -/2Gi");
  const auto admitted = [&] {
    return Show(
        PlanPod(pod, view.InputsForNewPod(pod), kNow).pod.value().containers(0).resources());
  };
  EXPECT_EQ(admitted(), "250m/128Mi -/256Mi");
  OpenHistory("history_of_deployment");
  EXPECT_EQ(admitted(), "250m/128Mi -/512Mi");
}

TEST_F(StoredFormatsTest, ARescueRaisesTheMemoryOfEveryPod) {
  for (const auto& [file, target] : {std::pair("record_of_rescue", workload),
                                     {"record_of_rollout", Argo()},
                                     {"record_of_kruise_statefulset", Kruise()},
                                     {"record_of_long_name", LongName()}}) {
    workload = target;
    Advise("250m/512Mi");
    EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi -/512Mi")), "NearAdvice") << file;
    OpenRecord(file);
    EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi -/512Mi")), "250m/1Gi -/1Gi") << file;
  }
}

TEST_F(StoredFormatsTest, ANamesakeLeavesTheObjectsToABuiltInWorkloadOfItsName) {
  workload = Kruise();
  Advise("250m/512Mi");
  OpenHistory("history_of_kruise_statefulset");
  OpenRecord("record_of_kruise_statefulset");
  const v1::SizingPolicy policy = *view.policies().PoliciesIn("shop").at(0);
  EXPECT_EQ(view.RecordKeyOf(policy).name, "statefulset-web");

  v1::Workload built_in;
  built_in.mutable_meta()->set_name("web");
  Put(workloads::kStatefulSet, built_in);
  EXPECT_EQ(view.RecordKeyOf(policy).name, "statefulset.apps.kruise.io-web");
  EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi -/512Mi")), "NearAdvice");
  EXPECT_EQ(view.HistoryOf("shop", workload), nullptr);
  EXPECT_NE(view.HistoryOf("shop", Ref(workloads::kStatefulSet, "web")), nullptr);
}

class StoredTwinsTest : public StoredFormatsTest {
 protected:
  StoredTwinsTest() {
    workload = Argo();
    Advise("250m/512Mi");
    OpenHistory("history_of_rollout");
    OpenRecord("record_of_rollout");
    twin.mutable_meta()->set_namespace_("shop");
    twin.mutable_meta()->set_name("twin");
    *twin.mutable_target() = Ref("Rollout", "web", "example.com");
  }

  v1::SizingPolicy twin = Advising("250m/512Mi");
};

TEST_F(StoredTwinsTest, WhatTwinsSharedIsNeithersEvenAfterOneHasGone) {
  Put(apis::kVerticalPodAutoscaler, twin);
  EXPECT_EQ(view.HistoryOf("shop", Argo()), nullptr);
  EXPECT_EQ(view.HistoryOf("shop", twin.target()), nullptr);
  EXPECT_EQ(view.RecordKeyOf(twin).name, "rollout.example.com-web");
  EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi -/512Mi")), "NearAdvice");

  v1::UsageSummary fresh;
  fresh.mutable_meta()->set_name("rollout.argoproj.io-web");
  Put(apis::kUsageHistory, fresh);
  listing.Erase(apis::kVerticalPodAutoscaler.Id(), {"shop", "twin"});
  EXPECT_EQ(view.HistoryOf("shop", Argo())->meta().name(), "rollout.argoproj.io-web");
  EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi -/512Mi")), "NearAdvice");
}

TEST_F(StoredTwinsTest, ARecordThatWasWrittenAgainIsKeptFromALaterTwin) {
  nlohmann::json object = nlohmann::json::parse(Released("record_of_rollout").root().Dump());
  v1::SizingRecord record = Must(apis::RecordFromJson(Parsed(object.dump()).root()));
  *record.mutable_target() = Argo();
  object.merge_patch(nlohmann::json::parse(apis::RecordPatch(record)));
  Put(apis::kSizingRecord, Must(apis::RecordFromJson(Parsed(object.dump()).root())));

  Put(apis::kVerticalPodAutoscaler, twin);
  EXPECT_NE(view.InputsForRunningPod(PodOfWorkload("1/1Gi")).record, nullptr);
  workload = twin.target();
  EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi -/512Mi")), "NearAdvice");
  EXPECT_EQ(view.RecordKeyOf(twin).name, "rollout.example.com-web");
}

TEST_F(StoredFormatsTest, ACanaryHoldsTheOtherPods) {
  Advise("250m/512Mi");
  EXPECT_EQ(Planned(PodOfWorkload("1/1Gi", 0)), "250m/512Mi");
  OpenRecord("record_of_canary");
  EXPECT_EQ(Planned(PodOfWorkload("1/1Gi", 0)), "OnTrial");
  EXPECT_EQ(Planned(PodOfWorkload("1/1Gi", 1)), "250m/512Mi");
}

TEST_F(StoredFormatsTest, ARollbackTakesAPodBackToItsEarlierSize) {
  Advise("250m/512Mi");
  EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi")), "NearAdvice");
  OpenRecord("record_of_rollback");
  EXPECT_EQ(Planned(PodOfWorkload("250m/512Mi")), "1/1Gi");
}

TEST_F(StoredFormatsTest, ARoundHoldsTheOtherEvictions) {
  Advise("2/2Gi", v1::UPDATE_MODE_RECREATE);
  for (int number = 0; number < 4; ++number) Put(apis::kPod, PodOfWorkload("1/1Gi", number));
  const auto ask = [&](int number) {
    const v1::Pod pod = PodOfWorkload("1/1Gi", number);
    const planner::PlanInputs inputs = view.InputsForRunningPod(pod);
    return RequestRestartPermit(pod, view.SiblingsUnder(inputs, kNow), inputs, kNow);
  };
  const v1::RestartRound fresh = ask(0).round.value();
  OpenRecord("record_of_round");
  EXPECT_EQ(ask(0).wait.value().detail, "the first pod has yet to come back");
  EXPECT_FALSE(ask(1).wait);

  // Other hashes would make the stored round look like one for another size.
  const v1::RestartRound stored =
      Must(apis::RecordFromJson(Released("record_of_round").root())).round();
  EXPECT_EQ(fresh.wanted(), stored.wanted());
  EXPECT_EQ(fresh.first_size(), stored.first_size());
}

TEST_F(StoredFormatsTest, ASleeperWakesToItsRememberedSizeAndRevertsToItsOriginal) {
  nlohmann::json object = nlohmann::json::parse(Released("sleeping_pod").root().Dump());
  const auto planned = [&] {
    return Planned(Must(apis::PodFromJson(Parsed(object.dump()).root())));
  };
  object["metadata"]["labels"]["status.zeropod.ctrox.dev/app"] = "RUNNING";
  EXPECT_EQ(planned(), "250m/512Mi");
  object["metadata"]["labels"]["status.zeropod.ctrox.dev/app"] = "SCALED_DOWN";
  object["metadata"]["annotations"]["snug.dev/restore"] = "sleepers";
  EXPECT_EQ(planned(), "250m/512Mi");
  object["metadata"]["annotations"]["snug.dev/restore"] = "original";
  EXPECT_EQ(planned(), "1/1Gi");
}

TEST_F(StoredFormatsTest, TheLeaseKeepsTheClustersBudget) {
  const JsonDocument lease = Released("controls_lease");
  rollout::ClusterBudgetState budget = rollout::BudgetStateOf(lease.root());
  EXPECT_EQ(Parsed(BudgetStatePatch(lease.root(), budget))["metadata"]["annotations"].Dump(),
            lease["metadata"]["annotations"].Dump());
  // The release had spent the whole burst.
  EXPECT_FALSE(SpendRestart(budget, *settings::Defaults(), {"shop", "deployment-api"}, kNow));
  EXPECT_TRUE(SpendRestart(budget, *settings::Defaults(), {"shop", "deployment-api"},
                           kNow + absl::Seconds(5)));
}

TEST_F(StoredFormatsTest, TheLeaseStopsShrinking) {
  Advise("250m/512Mi");
  apis::ReadControls(Released("controls_lease").root(), state);
  EXPECT_EQ(state.shrinking_stopped_until, kNow + absl::Hours(6));
  EXPECT_EQ(Planned(PodOfWorkload("1/1Gi")), "ShrinkingStopped");
}

}  // namespace
}  // namespace snug::test
