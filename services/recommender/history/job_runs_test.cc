#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/testing/builders.h"
#include "libs/testing/status.h"
#include "libs/workloads/kinds.h"
#include "services/recommender/history/learner.h"

namespace snug::test {
namespace {

using recommender::Learner;
using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

// A nightly CronJob that asks for 4 CPUs, and uses one for half an hour.
class JobRunsTest : public testing::Test {
 protected:
  JobRunsTest() {
    policy->set_mode(v1::UPDATE_MODE_IN_PLACE);
    *policy->mutable_target() = workloads::Ref(workloads::kCronJob, "report");
    Boot();
    learner->Begin(false, now);
  }

  void Boot() {
    learner = std::make_unique<Learner>(flags);
    learner->Follow(policy);
  }

  void Restart() {
    const Learner::Snapshot saved = learner->TakeSnapshot(now);
    Boot();
    Must(learner->Restore(saved.summary, saved.state, now));
    Refresh();
  }

  void Refresh() { learner->Refresh({pods.begin(), pods.end()}, now); }

  void NextNight() {
    now = kNow + absl::Hours(24) * nights++;
    pods.clear();
    StartPod();
  }

  void StartPod() {
    v1::Pod& pod = *pods.emplace_back(std::make_shared<v1::Pod>(RunningPod("4/4Gi -/8Gi")));
    pod.mutable_meta()->set_uid(absl::StrCat(nights, "-", pods.size()));
    *pod.mutable_meta()->mutable_controller() =
        workloads::Ref(workloads::kJob, absl::StrCat("report-", 29000000 + nights));
    pod.set_started_unix_seconds(absl::ToUnixSeconds(now));
  }

  void Measure(int minutes) {
    for (int minute = 0; minute < minutes; ++minute) {
      now += absl::Minutes(1);
      v1::PodUsage usage;
      usage.set_sampled_unix_millis(absl::ToUnixMillis(now));
      v1::ContainerUsage& sample = *usage.add_containers();
      sample.set_name("app");
      sample.set_cpu_millicores(1000);
      sample.set_memory_bytes(1000 * forecast::kMebibyte);
      for (const auto& pod : pods) learner->AddUsage(*pod, usage, now);
      Refresh();
    }
  }

  void End(bool succeeded = true) {
    now += absl::Seconds(20);
    for (const auto& pod : pods) {
      if (pod->phase() == v1::POD_PHASE_FINISHED) continue;
      pod->set_phase(v1::POD_PHASE_FINISHED);
      if (succeeded) pod->set_succeeded_unix_seconds(absl::ToUnixSeconds(now));
    }
  }

  void WholeRuns(int count) {
    for (int run = 0; run < count; ++run) {
      NextNight();
      Measure(30);
      End();
      Refresh();
    }
  }

  std::string WhyHeld() const { return learner->FindingsFor(*policy, now).low_confidence.value(); }

  forecast::Settings flags;
  const std::shared_ptr<v1::SizingPolicy> policy = std::make_shared<v1::SizingPolicy>();
  std::vector<std::shared_ptr<v1::Pod>> pods;
  absl::Time now = kNow;
  int nights = 0;
  std::unique_ptr<Learner> learner;
};

TEST_F(JobRunsTest, ThreeWholeRunsAreEnoughAndUntilThenTheConditionCountsThem) {
  WholeRuns(1);
  EXPECT_EQ(WhyHeld(), "Only 1 of 3 whole runs measured for app: advice only grows pods");
  WholeRuns(1);
  Restart();
  NextNight();
  Measure(30);
  EXPECT_THAT(WhyHeld(), HasSubstr("Only 2 of 3"));
  End();
  EXPECT_TRUE(learner->HasNews(now));
  Refresh();
  EXPECT_EQ(WhyHeld(), "");
  EXPECT_THAT(Find(learner->FindingsFor(*policy, now).advice.at(0).target(), "cpu").value(),
              AllOf(Ge(Q("1")), Le(Q("1100m"))));
  Restart();
  EXPECT_EQ(WhyHeld(), "");
}

TEST_F(JobRunsTest, APartialRunDoesNotCount) {
  const absl::Duration unmeasured = absl::Minutes(10);
  // clang-format off
  const std::map<std::string, std::function<void()>> runs = {
      {"start missed", [&] { now += unmeasured; Measure(20); End(); }},
      {"middle missed", [&] { Measure(10); now += unmeasured; Measure(10); End(); }},
      {"end missed", [&] { Measure(20); now += unmeasured; End(); }},
      {"recommender restarted", [&] { Measure(15); Restart(); Measure(15); End(); }},
      {"failed", [&] { Measure(30); End(/*succeeded=*/false); }},
      {"deleted", [&] { Measure(15); pods.clear(); }},
      {"first pod missed", [&] { now += unmeasured; End(); StartPod(); Measure(20); End(); }},
      {"second pod deleted", [&] { Measure(9); End(); StartPod(); Measure(1); pods.pop_back(); }}};
  // clang-format on
  WholeRuns(2);
  for (const auto& [name, run] : runs) {
    NextNight();
    run();
    Refresh();
    EXPECT_THAT(WhyHeld(), HasSubstr("Only 2 of 3")) << name;
  }
}

TEST_F(JobRunsTest, ThePodsOfOneJobAreOneRun) {
  WholeRuns(1);
  NextNight();
  for (int pair = 0; pair < 3; ++pair) {
    StartPod();
    StartPod();
    Measure(10);
    End();
  }
  Refresh();
  EXPECT_THAT(WhyHeld(), HasSubstr("Only 2 of 3"));
}

TEST_F(JobRunsTest, FrequentRunsMustStillSpanADay) {
  for (int run = 0; run < 4; ++run) {
    ++nights;
    pods.clear();
    StartPod();
    Measure(30);
    End();
    Refresh();
  }
  EXPECT_THAT(WhyHeld(), HasSubstr("Under 24 hours"));
}

TEST_F(JobRunsTest, ALimitThatFollowsItsRequestWaitsForEveryDayOfTheWeek) {
  policy->set_limit_rule(v1::LIMIT_RULE_PROPORTIONAL);
  WholeRuns(7);
  EXPECT_THAT(WhyHeld(), HasSubstr("Under a week"));
  // Without a pod, nothing shows that there is a limit.
  pods.clear();
  Restart();
  EXPECT_THAT(WhyHeld(), HasSubstr("Under a week"));
  WholeRuns(1);
  EXPECT_EQ(WhyHeld(), "");
}

TEST_F(JobRunsTest, OfRunsFromPrometheusAllButTheFirstAndTheLastCount) {
  for (const auto& [runs, why] :
       {std::pair(4, "Only 2 of 3 whole runs measured for app"), {8, ""}}) {
    Boot();
    learner->Begin(true, now);
    forecast::Recording past;
    for (int night = runs; night > 0; --night) {
      for (int minute = 50; minute <= 80; minute += 5) {
        past["app"].push_back({.at = now - absl::Hours(24) * night + absl::Minutes(minute),
                               .cores = 1,
                               .bytes = 1e9});
      }
    }
    learner->AddPast(past, absl::Minutes(5), now - absl::Hours(forecast::kHoursKept), now);
    StartPod();
    Refresh();
    EXPECT_EQ(WhyHeld().substr(0, WhyHeld().find(':')), why);
  }
}

}  // namespace
}  // namespace snug::test
