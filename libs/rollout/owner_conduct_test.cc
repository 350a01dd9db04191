#include "libs/rollout/owner_conduct.h"

#include <absl/strings/str_cat.h>

#include "libs/apis/sizing_record.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/testing/status.h"
#include "libs/workloads/kinds.h"

namespace snug::test {
namespace {

constexpr const char* kAdvised = "500m/1Gi";

class OwnerConductTest : public PlannerFixture {
 protected:
  OwnerConductTest() {
    Advise(kAdvised);
    pods = {NewPod(), NewPod()};
    now += absl::Hours(1);
  }

  v1::Pod NewPod() {
    v1::Pod pod = RunningPod("100m/1Gi");
    pod.mutable_meta()->set_uid(absl::StrCat("uid-", ++serial));
    pod.mutable_meta()->set_generation(1);
    pod.mutable_meta()->set_created_unix_seconds(Seconds());
    *pod.mutable_meta()->mutable_controller() = controller;
    pod.set_node_name("node");
    return pod;
  }
  PodList Siblings() const {
    PodList list;
    for (const v1::Pod& pod : pods) list.push_back(std::make_shared<v1::Pod>(pod));
    return list;
  }

  // The record goes through its stored form each time.
  void Pass(absl::Duration span = absl::Seconds(1)) {
    now += span;
    const rollout::Siblings siblings{
        .pods = Siblings(),
        .replicas = replicas,
        .is_closed_to = [this](const std::string&, const v1::Pod&) { return is_drained; }};
    rollout::UpdateConduct("Cluster db", siblings, Inputs(), now, record);
    record = Must(apis::RecordFromJson(Parsed(apis::NewRecord(record, policy)).root()));
  }
  static void SetSizes(v1::Pod& pod, absl::string_view sizes) {
    *pod.mutable_containers(0)->mutable_resources() = Sizes(sizes);
    pod.mutable_meta()->set_generation(pod.meta().generation() + 1);
  }
  // As the scaler does it.
  void Resize(size_t index, absl::string_view sizes = kAdvised) {
    v1::Pod planned = pods[index];
    SetSizes(planned, sizes);
    const auto watch = [&] {
      return rollout::WithWatch(pods[index], planned, [this] { return Siblings(); }, Inputs(), now);
    };
    record = watch().value_or(record);
    EXPECT_FALSE(watch().has_value());
    pods[index] = planned;
  }
  void Replace(size_t index) {
    pods[index] = Admitted(NewPod());
    Pass();
  }
  void Tolerate() {
    Resize(0);
    Pass();
    Pass(absl::Minutes(15));
  }
  // Lets that time pass, and then replaces the first pod.
  void ReplaceAfter(absl::Duration span) {
    Pass();
    Pass(absl::Minutes(16));
    Pass(span - absl::Minutes(16));
    Replace(0);
  }
  // With a surge of one.
  void RollOut() {
    controller = workloads::Ref(workloads::kReplicaSet, absl::StrCat("db-", serial));
    replicas = 2;
    for (int pod = 0; pod < 2; ++pod) {
      pods.push_back(Admitted(NewPod()));
      Pass();
      pods.erase(pods.begin());
      Pass();
    }
  }
  std::string OfAnother() { return Planned(NewPod()); }

  v1::ObjectRef controller = workloads::Ref("Cluster", "db", "example.com");
  int serial = 0;
  bool is_drained = false;
  std::optional<int64_t> replicas;
  std::vector<v1::Pod> pods;
};

TEST_F(OwnerConductTest, OnePodGoesFirstUntilTheOwnerHasLetAResizeStand) {
  Resize(0);
  Pass();
  Pass(absl::Seconds(119));
  EXPECT_EQ(OfAnother(), "OnTrial");
  Pass();
  EXPECT_EQ(OfAnother(), kAdvised);
  Pass(absl::Minutes(15));
  Resize(1);
  EXPECT_EQ(record.owner().watched().pod_uid(), pods[1].meta().uid());
  EXPECT_EQ(OfAnother(), kAdvised);
  Pass();
  Pass(absl::Hours(9 * 24));
  EXPECT_FALSE(record.has_owner());
}

TEST_F(OwnerConductTest, ARevertIsNoticedEvenIfTheResizeWasNeverSeen) {
  Resize(0);
  SetSizes(pods[0], "100m/1Gi");
  EXPECT_EQ(Planned(pods[0]), "OnTrial");
  Pass();
  EXPECT_EQ(Planned(pods[0]), "UndoneByOwner");
  EXPECT_THAT(Plan(pods[1]).Explain(), testing::HasSubstr("Cluster db seems to have changed"));
  EXPECT_EQ(AdmittedSize("100m/1Gi"), "100m/1Gi");
}

TEST_F(OwnerConductTest, SnugsOwnRollbackIsNoRevert) {
  Resize(0);
  Pass();
  Resize(0, "100m/1Gi");
  Pass();
  EXPECT_EQ(Planned(pods[0]), kAdvised);
}

TEST_F(OwnerConductTest, AnOwnerThatReplacesThePodGetsOneMoreTryAfterAWeek) {
  Resize(0);
  Replace(0);
  EXPECT_FALSE(pods[0].containers(0).has_original());
  Pass(absl::Hours(7 * 24) - absl::Seconds(1));
  EXPECT_EQ(OfAnother(), "UndoneByOwner");
  Pass();
  EXPECT_EQ(OfAnother(), kAdvised);
  Resize(1);
  Replace(1);
  Pass(absl::Hours(365 * 24));
  EXPECT_EQ(OfAnother(), "UndoneByOwner");
}

TEST_F(OwnerConductTest, NewPodsThatAreReplacedTwiceInARowTellToo) {
  for (const char* size : {kAdvised, "100m/1Gi", kAdvised, "100m/1Gi"}) {
    EXPECT_EQ(record.owner().verdicts(), 0);
    Replace(0);
    EXPECT_EQ(Show(pods[0].containers(0).resources()), size);
  }
  EXPECT_EQ(OfAnother(), "UndoneByOwner");
}

TEST_F(OwnerConductTest, OneLostPodSaysNothingAgainstAnOwnerThatHasLetAResizeStand) {
  Tolerate();
  Resize(1);
  Replace(1);
  Pass(absl::Minutes(15));
  EXPECT_EQ(OfAnother(), kAdvised);
  Resize(0, "600m/1Gi");
  Pass();
  Pass(absl::Minutes(16));
  Resize(1, "600m/1Gi");
  Replace(1);
  Pass(absl::Minutes(3));
  EXPECT_EQ(OfAnother(), kAdvised);
}

TEST_F(OwnerConductTest, AnOwnerThatRevertsLateIsNoticedTheSecondTime) {
  for (const char* expected : {kAdvised, "UndoneByOwner"}) {
    Tolerate();
    SetSizes(pods[0], "100m/1Gi");
    Pass();
    EXPECT_EQ(OfAnother(), expected);
  }
}

TEST_F(OwnerConductTest, AnOwnerThatBeginsToReplacePodsLaterIsNoticed) {
  Tolerate();
  for (int replaced = 0; replaced < 3; ++replaced) Replace(0);
  EXPECT_EQ(OfAnother(), "UndoneByOwner");
}

TEST_F(OwnerConductTest, AScaleInIsNoReplacement) {
  Resize(1);
  pods.pop_back();
  Pass();
  Pass(absl::Minutes(5));
  EXPECT_FALSE(record.has_owner());
}

TEST_F(OwnerConductTest, NeitherIsAScaleInThatAnHpaTakesBackAtOnce) {
  Resize(1);
  Pass();
  pods.pop_back();
  replicas = 1;
  Pass();
  pods.push_back(NewPod());
  replicas = 2;
  Pass(absl::Seconds(30));
  EXPECT_EQ(OfAnother(), kAdvised);
}

TEST_F(OwnerConductTest, ACrowdOfNewPodsWaitsForTheFirstUntilTheOwnerHasKeptOne) {
  const auto add_and_admit = [&] {
    pods.push_back(Admitted(NewPod()));
    Pass();
    return Show(Admitted(NewPod()).containers(0).resources());
  };
  EXPECT_EQ(add_and_admit(), "100m/1Gi");
  Pass(absl::Minutes(15));
  EXPECT_EQ(add_and_admit(), kAdvised);
}

TEST_F(OwnerConductTest, ANewPodIsWatchedIfOnlyItsPodLevelWasSized) {
  v1::Pod pod = NewPod();
  *pod.mutable_pod_original() = Sizes("2/2Gi");
  *pod.mutable_pod_resources() = Sizes(kAdvised);
  pods.push_back(pod);
  Pass();
  EXPECT_EQ(record.owner().watched().pod_uid(), pod.meta().uid());
}

TEST_F(OwnerConductTest, APodThatIsFirstSeenAsItEndsShowsThatItWasResized) {
  v1::RestartPermit& permit = *record.mutable_round()->add_permits();
  permit.set_pod_uid(pods[0].meta().uid());
  permit.set_granted_unix_seconds(Seconds());
  Resize(0);
  pods[0].mutable_meta()->set_deleting(true);
  Pass();
  Replace(0);
  EXPECT_EQ(OfAnother(), "UndoneByOwner");
}

TEST_F(OwnerConductTest, APermitExcusesAnEvictionAndNotAResizeThatRestarts) {
  const auto permit = [&](const v1::Pod& pod) {
    v1::RestartPermit& added = *record.mutable_round()->add_permits();
    added.set_pod_uid(pod.meta().uid());
    added.set_granted_unix_seconds(Seconds());
  };
  Resize(0);
  Pass();
  permit(pods[0]);
  Replace(0);
  EXPECT_EQ(OfAnother(), kAdvised);

  permit(pods[1]);
  Resize(1);
  Pass();
  Replace(1);
  EXPECT_EQ(OfAnother(), "UndoneByOwner");
}

TEST_F(OwnerConductTest, BelowABuiltInControllerNoPodWaitsAndOneRolloutSaysNothing) {
  controller = workloads::Ref(workloads::kReplicaSet, "db-1");
  pods = {NewPod(), NewPod()};
  Resize(0);
  EXPECT_EQ(OfAnother(), kAdvised);
  controller.set_name("db-2");
  pods = {NewPod(), NewPod()};
  Pass();
  Pass(absl::Hours(12));
  EXPECT_FALSE(record.has_owner());

  Resize(0);
  Replace(0);
  EXPECT_EQ(OfAnother(), kAdvised);
  Replace(0);
  EXPECT_EQ(OfAnother(), "UndoneByOwner");
}

TEST_F(OwnerConductTest, AnOwnerThatReplacesPodsAtEachResyncIsNoticedTheThirdTime) {
  for (const char* after_a_week : {kAdvised, "UndoneByOwner"}) {
    Resize(0);
    for (int resync = 0; resync < 3; ++resync) {
      EXPECT_NE(OfAnother(), "UndoneByOwner");
      ReplaceAfter(absl::Hours(10));
    }
    EXPECT_EQ(OfAnother(), "UndoneByOwner");
    pods = {NewPod(), NewPod()};
    Pass(absl::Hours(7 * 24));
    EXPECT_EQ(OfAnother(), after_a_week);
  }
}

TEST_F(OwnerConductTest, ADailyReleaseIsNotTakenForThat) {
  Resize(0);
  for (int day = 0; day < 5; ++day) ReplaceAfter(absl::Hours(24));
  EXPECT_EQ(OfAnother(), kAdvised);
}

TEST_F(OwnerConductTest, NorIsAnyNumberOfDrains) {
  is_drained = true;
  Resize(0);
  for (int drain = 0; drain < 5; ++drain) Replace(0);
  for (int drain = 0; drain < 5; ++drain) ReplaceAfter(absl::Hours(1));
  EXPECT_EQ(OfAnother(), kAdvised);
}

TEST_F(OwnerConductTest, NorAreLateScaleInsOfAnOwnerThatDoesNotSayItsReplicas) {
  for (int round = 0; round < 5; ++round) {
    Resize(0, round % 2 == 0 ? kAdvised : "600m/1Gi");
    Pass();
    Pass(absl::Minutes(16));
    pods.push_back(NewPod());
    Pass(absl::Minutes(6));
    pods.erase(pods.begin());
    Pass();
    Pass(absl::Minutes(6));
  }
  EXPECT_EQ(OfAnother(), kAdvised);
}

TEST_F(OwnerConductTest, AnOwnerThatAnswersEachSizeWithARolloutIsNoticedTheFifthTime) {
  RollOut();
  for (int rollouts = 0; rollouts < 5; ++rollouts) {
    EXPECT_EQ(OfAnother(), kAdvised);
    Pass(absl::Minutes(1));
    RollOut();
  }
  EXPECT_THAT(Plan(pods[0]).Explain(), testing::HasSubstr("begun a rollout to replace pod"));
}

TEST_F(OwnerConductTest, HourlyReleasesAreNoAnswerToASize) {
  for (int release = 0; release < 6; ++release) {
    RollOut();
    Pass(absl::Hours(1));
  }
  EXPECT_EQ(OfAnother(), kAdvised);
}

TEST_F(OwnerConductTest, NorAreTheyIfEachComesJustAfterAResize) {
  for (int release = 0; release < 6; ++release) {
    RollOut();
    Pass(absl::Hours(1));
    Resize(0, "600m/1Gi");
    Pass();
  }
  EXPECT_EQ(OfAnother(), kAdvised);
}

}  // namespace
}  // namespace snug::test
