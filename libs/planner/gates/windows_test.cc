#include "libs/planner/testing/planner_fixture.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

constexpr const char* kAdvised = "296m/511772986";

// It begins on a Monday at midnight.
class WindowsTest : public PlannerFixture {
 protected:
  static TimeWindows Hours(const std::string& text) {
    return Must(TimeWindows::Parse(text + " UTC"));
  }

  void SetPeak(absl::string_view peak) {
    const auto history = std::make_shared<v1::UsageSummary>();
    history->add_containers()->set_name("app");
    *history->mutable_containers(0)->mutable_peak() = Amounts(peak);
    inputs.history = history;
  }
};

TEST_F(WindowsTest, AFreezeHoldsShrinksOfOldAndNewPodsAndEndsByItself) {
  inputs.frozen = "namespace shop";
  inputs.frozen_until = now + absl::Hours(2);
  EXPECT_EQ(Planned("1/1Gi"), "Frozen");
  EXPECT_EQ(AdmittedSize("1/1Gi"), "1/1Gi");
  EXPECT_EQ(Planned("100m/1Gi"), "296m/1Gi");
  const planner::Decision held = Plan(RunningPod("1/1Gi"));
  EXPECT_THAT(held.Explain(), HasSubstr("namespace shop is frozen until 2026-03-02T02:00:00Z"));
  now = held.held_until;
  EXPECT_EQ(Planned("1/1Gi"), kAdvised);
}

TEST_F(WindowsTest, AShrinkWaitsForItsWindowAndGrowthDoesNot) {
  inputs.limit_settings.shrink_window = Hours("Mon 22:00-06:00");
  now += absl::Hours(21);
  EXPECT_EQ(Planned("1/1Gi"), "OutsideWindow");
  EXPECT_EQ(Planned("100m/100Mi"), kAdvised);
  now = Plan(RunningPod("1/1Gi")).held_until;
  EXPECT_EQ(now, kNow + absl::Hours(22));
  EXPECT_EQ(Planned("1/1Gi"), kAdvised);
}

TEST_F(WindowsTest, UnderRecreateAPodFarFromItsAdviceSaysWhatHoldsIt) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  Advise(kAdvised, "250m/400Mi", "400m/600Mi");
  const auto expect_held = [&](const char* sizes, const char* reason) {
    EXPECT_EQ(Planned(sizes), reason);
    EXPECT_EQ(Planned("300m/511772986"), "NearAdvice") << reason;
  };
  inputs.shrinking_stopped_until = now + absl::Hours(1);
  expect_held("1/1Gi", "ShrinkingStopped");
  now += absl::Hours(1);
  inputs.frozen_until = now + absl::Hours(1);
  expect_held("1/1Gi", "Frozen");
  now += absl::Hours(1);
  inputs.limit_settings.shrink_window = Hours("Tue");
  expect_held("1/1Gi", "OutsideWindow");
  now = Plan(RunningPod("1/1Gi")).held_until;
  EXPECT_EQ(Planned("1/1Gi"), "Evicted");
  SetPeak("700m/400Mi");
  expect_held("700m/511772986", "SizedForPeak");
  v1::Condition& doubt = *policy.mutable_status()->add_conditions();
  doubt.set_type("LowConfidence");
  doubt.set_status("True");
  expect_held("1/1Gi", "LowConfidence");
}

TEST_F(WindowsTest, UnderRecreateAPodWithinTheBoundsOfItsAdviceIsNotBlocked) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  inputs.ignore_waits = true;
  inputs.limit_ranges = {MakeLimitRange({.min = "100m/256Mi"})};
  Advise("50m/200Mi", "20m/100Mi", "200m/400Mi");
  EXPECT_EQ(Planned("100m/256Mi"), "NearAdvice");
  Advise("50m/200Mi", "20m/100Mi", "80m/400Mi");
  EXPECT_EQ(Planned("100m/256Mi"), "LimitRange");
}

TEST_F(WindowsTest, APodThatOnlyAnEvictionCanShrinkNamesTheWindow) {
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  inputs.cluster_resizes = false;
  inputs.limit_settings.shrink_window = Hours("Tue");
  EXPECT_THAT(Plan(RunningPod("1/1Gi")).Explain(), HasSubstr("shrink-window opens at"));
  ForAll().set_leaves_limits(true);
  inputs.cluster_resizes = true;
  EXPECT_THAT(Plan(RunningPod("1/1Gi 1/1Gi")).Explain(), HasSubstr("shrink-window opens at"));
  now += absl::Hours(24);
  EXPECT_EQ(Planned("1/1Gi 1/1Gi"), "Evicted");
}

TEST_F(WindowsTest, AnUndoPassesAFreezeAndBothWindows) {
  inputs.frozen_until = absl::InfiniteFuture();
  inputs.limit_settings.shrink_window = inputs.limit_settings.restart_window = TimeWindows::Never();
  v1::Rollback& undo = *record.add_rollbacks();
  undo.set_name("app");
  undo.set_rolled_back_unix_seconds(Seconds());
  *undo.mutable_least() = Sizes("1/1Gi");
  v1::Pod pod = RunningPod(kAdvised);
  *pod.mutable_containers(0)->mutable_original() = Sizes("1/1Gi");
  pod.mutable_containers(0)->add_restarts_on_resize("memory");
  EXPECT_EQ(Planned(pod), "1/1Gi");
}

TEST_F(WindowsTest, TheRestartWindowHoldsOnlyTheShrinksThatDisrupt) {
  inputs.limit_settings.restart_window = Hours("Sun");
  v1::Pod pod = RunningPod("1/1Gi");
  EXPECT_EQ(Planned(pod), kAdvised);
  pod.mutable_containers(0)->add_restarts_on_resize("memory");
  EXPECT_EQ(Planned(pod), "296m/1Gi");

  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  EXPECT_EQ(Planned("1/1Gi"), "OutsideWindow");
  EXPECT_EQ(Planned("100m/100Mi"), "Evicted");
  now = Plan(RunningPod("1/1Gi")).held_until;
  EXPECT_EQ(Planned("1/1Gi"), "Evicted");
}

TEST_F(WindowsTest, AShrinkThatDisruptsIsNotPromisedWhereTheWindowsNeverMeet) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  inputs.ignore_waits = true;
  inputs.limit_settings.shrink_window = Hours("Mon-Fri 22:00-06:00");
  for (const char* hours : {"Sun 02:00-04:00", "06:00-22:00", "Sat 05:50-09:00"}) {
    inputs.limit_settings.restart_window = Hours(hours);
    EXPECT_THAT(Plan(RunningPod("1/1Gi")).Explain(), HasSubstr("never open together")) << hours;
    EXPECT_EQ(Planned("100m/100Mi"), "Evicted");
  }
  for (const char* hours : {"Sat 05:45-09:00", "Wed", "Mon-Sun"}) {
    inputs.limit_settings.restart_window = Hours(hours);
    EXPECT_EQ(Planned("1/1Gi"), "Evicted") << hours;
  }
}

TEST_F(WindowsTest, NoCanaryStartsThatCannotEndInsideTheWindow) {
  inputs.limit_settings.shrink_window = Hours("Mon 00:00-01:00");
  now = kNow + absl::Minutes(57);
  EXPECT_EQ(Planned("1/1Gi"), kAdvised);
  now += absl::Seconds(1);
  EXPECT_THAT(Plan(RunningPod("1/1Gi")).Explain(),
              HasSubstr("a trial would not end before the window does"));
  // A new pod takes longer to begin its trial.
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  now = kNow + absl::Minutes(57);
  EXPECT_EQ(Planned("1/1Gi"), "OutsideWindow");
}

TEST_F(WindowsTest, AShrinkInAWindowStopsAtThePeakAndNeverTurnsIntoGrowth) {
  SetPeak("700m/400Mi");
  EXPECT_EQ(Planned("1/1Gi"), kAdvised);
  inputs.limit_settings.shrink_window = Hours("00:00-06:00");
  EXPECT_EQ(Planned("1/1Gi"), "700m/511772986");
  EXPECT_EQ(Planned("500m/511772986"), "SizedForPeak");
  (*ForAll().mutable_max_allowed())["cpu"] = ToProto(Q("600m"));
  EXPECT_EQ(Planned("1/1Gi"), "600m/511772986");
}

TEST_F(WindowsTest, KatalystsSizesWaitUnlessAPartOfThemGrows) {
  v1::ContainerSizing& size = *policy.mutable_katalyst()->add_sizes();
  size.set_container("app");
  *size.mutable_requests()->mutable_target() = Amounts("500m/1Gi");
  ASSERT_EQ(Planned("1/1Gi"), "500m/1Gi");
  inputs.frozen_until = now + absl::Hours(1);
  EXPECT_EQ(Planned("1/1Gi"), "Frozen");
  EXPECT_EQ(Planned("1/500Mi"), "500m/1Gi");
}

TEST_F(WindowsTest, MeanwhileANewPodIsAsLargeAsTheOthersWhateverItsTemplate) {
  inputs.frozen_until = now + absl::Hours(1);
  inputs.requests_of_siblings = [](const v1::Pod&) {
    return std::map<std::string, ResourceList>{{"app", FromProto(Amounts("900m/600Mi"))}};
  };
  EXPECT_EQ(AdmittedSize("100m/2Gi"), "900m/600Mi");
  now = inputs.frozen_until;
  EXPECT_EQ(AdmittedSize("100m/2Gi"), kAdvised);
  inputs.limit_settings.shrink_window = Hours("Mon");
  SetPeak("700m/400Mi");
  EXPECT_EQ(AdmittedSize("100m/2Gi"), "700m/511772986");
}

TEST_F(WindowsTest, APodGrowsByEvictionInAFreezeThoughItsReplacementGetsMoreThanItNeeds) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  inputs.frozen_until = now + absl::Hours(1);
  v1::Pod pod = RunningPod("100m/200Mi");
  *pod.mutable_containers(0)->mutable_original() = Sizes("2/4Gi");
  EXPECT_EQ(Planned(pod), "Evicted");
  EXPECT_EQ(Planned(Admitted(RunningPod("2/4Gi"))), "Frozen");
}

TEST_F(WindowsTest, ASleeperWakesInAFreezeAndOutsideBothWindows) {
  inputs.frozen_until = absl::InfiniteFuture();
  inputs.limit_settings.shrink_window = inputs.limit_settings.restart_window = TimeWindows::Never();
  v1::Pod pod = RunningPod("1/1Gi");
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  ASSERT_EQ(Planned(pod), "1m/1Ki");
  pod = Plan(pod).pod.value();
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_AWAKE);
  EXPECT_EQ(Planned(pod), "1/1Gi");
}

}  // namespace
}  // namespace snug::test
