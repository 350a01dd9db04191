#include "simulation/simulate.h"

#include <numeric>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "cli/simulate/test_input.h"
#include "libs/testing/builders.h"
#include "simulation/harm.h"
#include "simulation/world.h"

namespace snug::test {
namespace {

using simulation::Happening;
using simulation::Outcome;
using simulation::Policy;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr double kMi = 1 << 20;
constexpr size_t kStepsPerHour = 12;

// `spec` is empty, or ends with a comma.
std::string Sized(const std::string& name, const std::string& resources,
                  const std::string& spec = "", const std::string& kind = "Deployment") {
  return WorkloadOf(kind, name, spec, "containers: [{name: app, resources: {" + resources + "}}]");
}

std::string NodeOf(const std::string& cpu, const std::string& annotations = "") {
  return Object("Node", "pool", "status: {allocatable: {cpu: " + cpu + ", memory: 16Gi}}",
                "annotations: {" + annotations + "}");
}

std::string HpaOn(const std::string& name, int most) {
  return Object(
      "HorizontalPodAutoscaler", name,
      absl::Substitute("apiVersion: autoscaling/v1, spec: {scaleTargetRef: {kind: Deployment, "
                       "name: $0}, maxReplicas: $1, targetCPUUtilizationPercentage: 50}",
                       name, most));
}

// Two days, of which the second counts.
class SimulateTest : public testing::Test {
 protected:
  void Read(const std::string& manifests, const std::string& mode = "in-place") {
    scenario = Must(ReportOf(manifests, mode)).scenario;
    scenario.start = kNow;
    scenario.steps = 48 * kStepsPerHour;
  }

  size_t IndexOf(const std::string& name) const {
    const auto found = std::ranges::find_if(
        scenario.workloads, [&](const auto& each) { return each.object.meta().name() == name; });
    return static_cast<size_t>(found - scenario.workloads.begin());
  }

  // From that hour on.
  void Demand(const std::string& name, double cores, double mebibytes, size_t hour = 0) {
    simulation::Demand& demand = scenario.workloads.at(IndexOf(name)).demand["app"];
    for (const auto& [series, amount] :
         {std::pair(&demand.cores, cores), {&demand.bytes, mebibytes * kMi}}) {
      series->resize(hour * kStepsPerHour);
      series->resize(static_cast<size_t>(scenario.steps), amount);
    }
  }

  Outcome Run(Policy policy) {
    times.clear();
    return Simulate(scenario, policy,
                    {.on_happening = [&](const simulation::World& world, const Happening& what) {
                      times[what.kind].push_back(world.now() - absl::ToUnixSeconds(kNow));
                    }});
  }

  std::string FinalSize(const Outcome& outcome, const std::string& name) const {
    return Show(outcome.workloads.at(IndexOf(name)).final_pods.at(0).at("app"));
  }

  simulation::Scenario scenario;
  // Seconds from the start.
  std::map<Happening::Kind, std::vector<int64_t>> times;
};

TEST_F(SimulateTest, CountsWhatIsReservedAfterTheFirstDay) {
  Read(Sized("web", "requests: {cpu: 1500m, memory: 2Gi}", "replicas: 3,") + NodeOf("4"));
  Demand("web", 0.3, 100);
  const Outcome outcome = Run(Policy::kUnchanged);
  EXPECT_THAT(outcome.totals.cpu_core_hours, DoubleNear(4.5 * 24, 1e-6));
  EXPECT_THAT(outcome.totals.memory_gib_hours, DoubleNear(6 * 24, 1e-6));
  EXPECT_THAT(outcome.totals.pod_hours, DoubleNear(3 * 24, 1e-6));
  EXPECT_THAT(outcome.node_hours, ElementsAre(DoubleNear(2 * 24, 1e-6)));
  EXPECT_THAT(outcome.workloads[0].timeline.back().cpu.demand, DoubleNear(0.3, 1e-6));
}

TEST_F(SimulateTest, BothAutoscalersShrinkWhatIsIdleAndTheNodesFollow) {
  Read(Sized("web", "requests: {cpu: 3, memory: 2Gi}", "replicas: 3,") + NodeOf("4"));
  Demand("web", 0.3, 400);
  const Outcome snug = Run(Policy::kSnug);
  EXPECT_EQ(FinalSize(snug, "web"), "104m/420Mi");
  EXPECT_EQ(snug.totals.evictions, 0);
  EXPECT_THAT(snug.nodes.back(), DoubleNear(1, 1e-6));
  // Its bucket's upper edge, plus 15%.
  EXPECT_EQ(FinalSize(Run(Policy::kVpa), "web"), "126m/511772986");
}

TEST_F(SimulateTest, ACpuLimitThrottlesUntilSnugRaisesIt) {
  Read(Sized("web", "requests: {cpu: 100m}, limits: {cpu: 250m}"));
  Demand("web", 0.05, 100);
  Demand("web", 1, 100, 1);
  EXPECT_THAT(Run(Policy::kUnchanged).totals.ThrottledShare(), DoubleNear(0.75, 1e-6));
  EXPECT_EQ(Run(Policy::kSnug).totals.ThrottledShare(), 0);
  // Two samples, a minute apart, for each doubling. The first is a poll's delay after the rise.
  const std::vector<int64_t>& resizes = times[Happening::Kind::kResized];
  const int64_t second_sample = 3600 + simulation::kPollDelay + 60;
  EXPECT_THAT(
      *std::ranges::lower_bound(resizes, 3600),
      testing::AllOf(testing::Ge(second_sample), testing::Le(second_sample + simulation::kTick)));
}

TEST_F(SimulateTest, AMemoryLimitKillsWithGrowingBackOffUntilSnugRaisesIt) {
  Read(Sized("web", "limits: {memory: 256Mi}"));
  Demand("web", 0.1, 100);
  Demand("web", 0.1, 400, 30);
  const Outcome unchanged = Run(Policy::kUnchanged);
  std::vector<int64_t> gaps = times[Happening::Kind::kOomKilled];
  std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
  gaps.resize(9);
  // 0, 10, 20, 40, 80, 160 and 300 s, each up to a whole tick, and a tick to fill the limit.
  EXPECT_THAT(gaps, ElementsAre(30 * 3600, 30, 30, 45, 60, 105, 180, 315, 315));
  EXPECT_THAT(unchanged.totals.unserved_core_hours, DoubleNear(1.8, 1e-6));
  EXPECT_EQ(Run(Policy::kSnug).totals.oom_kills, 1);
}

TEST_F(SimulateTest, UpstreamFightsAnHpaAndSnugDoesNot) {
  Read(Sized("web", "requests: {cpu: 1, memory: 1Gi}", "replicas: 2,") + HpaOn("web", 20));
  Demand("web", 2, 300);
  const Outcome unchanged = Run(Policy::kUnchanged);
  EXPECT_EQ(unchanged.workloads[0].final_pods.size(), 4);
  const auto harms = [&](Policy policy) {
    std::vector<std::string> names;
    for (const auto& harm : HarmsOf(scenario.workloads[0], Run(policy).totals, unchanged.totals))
      names.emplace_back(NameOf(harm.kind));
    return names;
  };
  EXPECT_THAT(harms(Policy::kVpa), ElementsAre("Replicas"));
  EXPECT_THAT(harms(Policy::kSnug), IsEmpty());
}

TEST_F(SimulateTest, APoolGrowsAndShrinksWithAnHpaUpToItsBound) {
  Read(Sized("web", "requests: {cpu: 1}") + HpaOn("web", 20) +
       NodeOf("4", "snug.dev/max-nodes: '3'"));
  Demand("web", 0.5, 100);
  Demand("web", 20, 100, 30);
  Demand("web", 0.5, 100, 40);
  const Outcome outcome = Run(Policy::kUnchanged);
  EXPECT_THAT(std::ranges::max(outcome.nodes), DoubleNear(3, 1e-6));
  EXPECT_THAT(outcome.nodes.back(), DoubleNear(1, 1e-6));
  EXPECT_THAT(outcome.totals.pending_pod_hours, DoubleNear(8 * 10, 2));
  EXPECT_GT(outcome.totals.contended_core_hours, 70);
}

TEST_F(SimulateTest, UpstreamsResizeIsDeferredOnAFullNodeAndSnugsIsNot) {
  Read(Sized("web", "requests: {cpu: 1, memory: 1Gi}", "replicas: 3,") +
       NodeOf("4", "snug.dev/max-nodes: '1'"));
  Demand("web", 6, 900);
  Run(Policy::kVpa);
  EXPECT_THAT(times[Happening::Kind::kResizeStuck], testing::Not(IsEmpty()));
  const Outcome snug = Run(Policy::kSnug);
  EXPECT_THAT(times[Happening::Kind::kResizeStuck], IsEmpty());
  EXPECT_THAT(snug.totals.cpu_core_hours, DoubleNear(4 * 24, 1e-6));
}

TEST_F(SimulateTest, ALimitRangeFillsInSizesAndAQuotaRefusesPods) {
  Read(Web("replicas: 5,") +
       Object("LimitRange", "range", "spec: {limits: [{type: Container, default: {cpu: 1}}]}") +
       Object("ResourceQuota", "team", "spec: {hard: {requests.cpu: 3}}"));
  const Outcome outcome = Run(Policy::kUnchanged);
  EXPECT_EQ(FinalSize(outcome, "web"), "1/- 1/-");
  EXPECT_THAT(outcome.totals.pending_pod_hours, DoubleNear(2 * 24, 1e-6));
}

TEST_F(SimulateTest, ADisruptionBudgetStopsEveryEviction) {
  const std::string web =
      Sized("web", "requests: {cpu: 2, memory: 1Gi}", "replicas: 2,") +
      Object(
          "VerticalPodAutoscaler", "web",
          "spec: {targetRef: {kind: Deployment, name: web}, updatePolicy: {updateMode: Recreate}}");
  const std::string budget = Object("PodDisruptionBudget", "web",
                                    "spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}");
  for (const Policy policy : {Policy::kVpa, Policy::kSnug}) {
    for (const bool has_budget : {false, true}) {
      Read(has_budget ? web + budget : web);
      Demand("web", 0.2, 300);
      Run(policy);
      EXPECT_EQ(times[Happening::Kind::kEvicted].size(), has_budget ? 0 : 2);
    }
  }
}

TEST_F(SimulateTest, SnugDoesNothingWhileItIsDownAndGoesOnFromWhatItStored) {
  Read(Sized("web", "requests: {cpu: 2, memory: 1Gi}"));
  Demand("web", 0.1, 400);
  scenario.outages = {{.from = kNow + absl::Hours(20), .until = kNow + absl::Hours(30)}};
  EXPECT_EQ(FinalSize(Run(Policy::kSnug), "web"), "104m/420Mi");
  EXPECT_GT(times[Happening::Kind::kResized].front(), 30 * 3600);
}

TEST_F(SimulateTest, ARescueBeforeAnyAdviceKeepsToMaxAllowed) {
  Read(Sized("web", "requests: {memory: 100Mi}, limits: {memory: 400Mi}") +
       Object(
           "VerticalPodAutoscaler", "web",
           "spec: {targetRef: {kind: Deployment, name: web}, updatePolicy: {updateMode: InPlace}, "
           "resourcePolicy: {containerPolicies: [{containerName: app, maxAllowed: {memory: "
           "500Mi}}]}}"));
  Demand("web", 0.1, 450);
  int64_t highest = 0;
  Simulate(scenario, Policy::kSnug, {.on_minute = [&](const simulation::World& world) {
             highest =
                 std::max(highest, world.workloads()[0].pods()[0]->containers[0].limit.memory);
           }});
  EXPECT_EQ(highest, 500 * kMi);
}

TEST_F(SimulateTest, GpusCountWhenANodeIsDrainedOrAdded) {
  const std::string node =
      Object("Node", "pool", "status: {allocatable: {cpu: 16, memory: 64Gi, example.com/gpu: 2}}");
  const std::string web = Sized("web", "limits: {example.com/gpu: 1}", "replicas: 3,");
  Read(node + web);
  EXPECT_EQ(Run(Policy::kUnchanged).totals.drains, 0);
  EXPECT_EQ(times[Happening::Kind::kNodeAdded].size(), 2);
  Read(node + web + Sized("agent", "limits: {example.com/gpu: 2}", "", "DaemonSet"));
  EXPECT_THAT(Run(Policy::kUnchanged).workloads.at(IndexOf("web")).obstacle,
              testing::HasSubstr("no node has room"));
  EXPECT_THAT(times[Happening::Kind::kNodeAdded], IsEmpty());
}

TEST_F(SimulateTest, APodsOwnLimitsThrottleAndSatisfyAQuota) {
  Read(WorkloadOf("Deployment", "web", "",
                  "containers: [{name: app}], resources: {requests: {cpu: 1}, limits: {cpu: 2}}") +
       Object("ResourceQuota", "team", "spec: {hard: {requests.cpu: 4}}"));
  Demand("web", 4, 100);
  EXPECT_THAT(Run(Policy::kUnchanged).totals.ThrottledShare(), DoubleNear(0.5, 1e-6));
}

TEST_F(SimulateTest, ADaemonLeavesANewNodeToThePodThatItWasAddedFor) {
  Read(Sized("web", "requests: {cpu: 3400m}") + HpaOn("web", 2) + NodeOf("4") +
       Sized("agent", "requests: {cpu: 500m}", "", "DaemonSet"));
  Demand("agent", 0.7, 100);
  Demand("web", 1, 100);
  Demand("web", 3, 100, 30);
  EXPECT_EQ(Run(Policy::kSnug).totals.pending_pod_hours, 0);
  EXPECT_EQ(times[Happening::Kind::kNodeAdded].size(), 2);
}

TEST_F(SimulateTest, SurgesThatComeBackAddPodsOnlyTwiceADay) {
  Read(Sized("web", "requests: {cpu: 1}") + HpaOn("web", 30));
  Demand("web", 0.02, 100);
  std::vector<double>& cores = scenario.workloads.at(0).demand["app"].cores;
  for (size_t hour = 27; hour < 48; hour += 3) cores[hour * kStepsPerHour] = 0.48;
  // Four pods at most, for the five minutes in which the HPA keeps its wish.
  EXPECT_THAT(Run(Policy::kSnug).totals.pod_hours,
              testing::AllOf(testing::Gt(24), testing::Lt(24.6)));
}

TEST_F(SimulateTest, TheModelSeesTheFirstStepOfAJobsRun) {
  Read(Sized("batch", "requests: {cpu: 2, memory: 2Gi}", "", "CronJob"));
  Demand("batch", 0.1, 100);
  simulation::Workload& job = scenario.workloads[0];
  for (size_t step = 0; step < 48 * kStepsPerHour; ++step) {
    job.present.push_back(step % kStepsPerHour >= 10);
    if (step % kStepsPerHour == 10) job.demand["app"].bytes[step] = 900 * kMi;
  }
  const Outcome outcome = Run(Policy::kSnug);
  const v1::Requirements& size = outcome.workloads[0].final_pods.at(0).at("app");
  EXPECT_THAT(simulation::Amounts::Of(size.requests()).memory / (1 << 20),
              testing::AllOf(testing::Ge(900), testing::Lt(1200)));
}

TEST_F(SimulateTest, ANightlyJobShrinksAfterThreeRunsAndItsHeavierWeeklyRunIsNotKilled) {
  Read(Sized("batch", "requests: {cpu: 4, memory: 4Gi}, limits: {memory: 8Gi}", "", "CronJob"));
  constexpr size_t kStepsPerDay = 24 * kStepsPerHour;
  for (const size_t nights : {3U, 4U, 8U}) {
    scenario.steps = static_cast<int64_t>(nights * kStepsPerDay);
    Demand("batch", 1, 500);
    simulation::Workload& job = scenario.workloads[0];
    job.present.clear();
    for (size_t step = 0; step < nights * kStepsPerDay; ++step) {
      job.present.push_back(step % kStepsPerDay >= 24 && step % kStepsPerDay < 30);
      if (step / kStepsPerDay == 6) job.demand["app"].bytes[step] = 7000 * kMi;
    }
    const Outcome outcome = Run(Policy::kSnug);
    // The first night is not counted, and the next two have the template's size.
    const double later_runs = static_cast<double>(nights) - 3;
    EXPECT_THAT(outcome.totals.cpu_core_hours, DoubleNear(0.5 * (8 + (later_runs * 1.05)), 0.2));
    EXPECT_EQ(outcome.totals.oom_kills, 0);
  }
}

TEST_F(SimulateTest, CpuFollowsASurgeWithinOneStep) {
  Read(Sized("web", "requests: {cpu: 2, memory: 1Gi}"));
  Demand("web", 0.5, 400);
  constexpr size_t kSurge = (40 * kStepsPerHour) + 2;
  std::vector<double>& cores = scenario.workloads[0].demand["app"].cores;
  std::fill(cores.begin() + kSurge, cores.end(), 3);
  scenario.steps = kSurge + 1;
  const Outcome outcome = Run(Policy::kSnug);
  EXPECT_GE(simulation::Amounts::Of(outcome.workloads[0].final_pods.at(0).at("app").requests()).cpu,
            3000);
}

TEST_F(SimulateTest, ANodeThatGoesAtNightIsNotMissedInTheMorning) {
  for (const char* mode : {"in-place", "auto"}) {
    Read(Sized("web", "requests: {cpu: 2, memory: 1Gi}", "replicas: 8,") + NodeOf("4"), mode);
    scenario.steps = 72 * kStepsPerHour;
    for (size_t hour = 0; hour < 72; ++hour)
      Demand("web", hour % 24 >= 9 && hour % 24 < 17 ? 7 : 1.5, 200, hour);
    const Outcome snug = Run(Policy::kSnug);
    EXPECT_EQ(snug.totals.contended_core_hours, 0) << mode;
    EXPECT_LE(snug.nodes.back(), 3) << mode;
  }
}

TEST_F(SimulateTest, APodThatOutgrowsAFullPoolMovesToANodeThatIsSaidToCome) {
  Read(Sized("web", "requests: {cpu: 2, memory: 1Gi}", "replicas: 8,") + NodeOf("4"), "auto");
  auto settings = std::make_shared<v1::Settings>(*scenario.settings);
  *settings->mutable_max_node_size() = Amounts("4/16Gi");
  scenario.settings = settings;
  Demand("web", 1, 200);
  Demand("web", 12, 200, 36);
  const Outcome snug = Run(Policy::kSnug);
  EXPECT_THAT(snug.nodes.back(), DoubleNear(4, 1e-6));
  EXPECT_LT(snug.totals.contended_core_hours, 12);
}

TEST_F(SimulateTest, AnHpaThatTheQuotaCouldNeverHoldKeepsNobodyThrottled) {
  Read(Sized("idle", "requests: {cpu: 200m}, limits: {cpu: 200m}") + HpaOn("idle", 100) +
       Sized("web", "requests: {cpu: 100m}, limits: {cpu: 250m}") +
       Object("ResourceQuota", "team", "spec: {hard: {limits.cpu: 10}}"));
  Demand("idle", 0.01, 100);
  Demand("web", 0.8, 100);
  EXPECT_GT(Run(Policy::kUnchanged).totals.ThrottledShare(), 0.6);
  EXPECT_EQ(Run(Policy::kSnug).totals.ThrottledShare(), 0);
}

TEST_F(SimulateTest, KeepsWhatSnugLastWarnedOf) {
  Read(Sized("web", "limits: {cpu: 2, memory: 2Gi}"));
  Demand("web", 0.1, 100);
  EXPECT_THAT(Run(Policy::kSnug).workloads[0].warning_messages,
              ElementsAre(testing::Pair("OwnLimit", testing::HasSubstr("Guaranteed"))));
}

TEST_F(SimulateTest, GrowthLeavesTheQuotaThatACronJobWillNeedUnlessItIsSuspended) {
  const std::string job =
      WorkloadOf("CronJob", "batch", "",
                 "initContainers: [{name: fetch, resources: {requests: {cpu: 3}}}], containers: "
                 "[{name: app, resources: {requests: {cpu: 200m}}}]");
  for (const bool suspended : {false, true}) {
    Read((suspended ? absl::StrReplaceAll(job, {{"{jobTemplate", "{suspend: true, jobTemplate"}})
                    : job) +
         Sized("greedy", "requests: {cpu: 1}", "", "StatefulSet") +
         Object("ResourceQuota", "team", "spec: {hard: {requests.cpu: 5}}"));
    scenario.workloads.at(IndexOf("batch")).present.resize(static_cast<size_t>(scenario.steps));
    Demand("greedy", 8, 100);
    EXPECT_THAT(FinalSize(Run(Policy::kSnug), "greedy"),
                testing::StartsWith(suspended ? "5/" : "2/"));
  }
}

TEST_F(SimulateTest, GrowthLeavesTheQuotaThatAnHpaWillNeed) {
  Read(Sized("web", "requests: {cpu: 1}") + HpaOn("web", 4) +
       Sized("greedy", "requests: {cpu: 1}") +
       Object("ResourceQuota", "team", "spec: {hard: {requests.cpu: 7}}"));
  Demand("greedy", 8, 100);
  Demand("web", 0.4, 100);
  Demand("web", 2, 100, 40);
  const Outcome outcome = Run(Policy::kSnug);
  EXPECT_THAT(times[Happening::Kind::kRefused], IsEmpty());
  EXPECT_EQ(outcome.workloads.at(IndexOf("web")).final_pods.size(), 4);
  EXPECT_THAT(FinalSize(outcome, "greedy"), testing::StartsWith("3/"));
}

TEST_F(SimulateTest, AQuotaOnTheNumberOfPodsStopsAnHpaAtEachPeak) {
  for (const std::string name : {"pods", "count/pods"}) {
    Read(Sized("web", "requests: {cpu: 1}") + HpaOn("web", 8) +
         Object("ResourceQuota", "team", "spec: {hard: {" + name + ": 3}}"));
    Demand("web", 4, 100);
    Demand("web", 0.1, 100, 30);
    Demand("web", 4, 100, 40);
    const simulation::WorkloadOutcome web = Run(Policy::kUnchanged).workloads[0];
    EXPECT_EQ(web.final_pods.size(), 3) << name;
    EXPECT_EQ(web.obstacle, "exceeded quota: team, " + name);
  }
}

TEST_F(SimulateTest, APodThatGrewOffEveryNodeIsTakenBackAndRuns) {
  for (const char* mode : {"initial", "in-place"}) {
    Read(Sized("batch", "requests: {cpu: 1}", "parallelism: 2,", "CronJob") +
             NodeOf("4", "snug.dev/min-nodes: '1', snug.dev/max-nodes: '1'"),
         mode);
    Demand("batch", 5, 100);
    for (int64_t step = 0; step < scenario.steps; ++step)
      scenario.workloads[0].present.push_back(step % 24 >= 12);
    const Outcome outcome = Run(Policy::kSnug);
    EXPECT_EQ(outcome.workloads[0].final_pods.size(), 2) << mode;
    EXPECT_GT(outcome.workloads[0].events.at("TakenBack"), 0) << mode;
    EXPECT_LT(outcome.totals.pending_pod_hours, 0.5) << mode;
  }
}

TEST_F(SimulateTest, NodesAreNotPackedForAWeekendWhicheverDaySnugStartsOn) {
  Read(Sized("web", "requests: {cpu: 3}", "replicas: 4,") + NodeOf("4"));
  scenario.steps = kStepsPerHour * 24 * 6;
  for (size_t first_day = 0; first_day < 7; ++first_day) {
    scenario.start = kNow + absl::Hours(24 * first_day);
    for (size_t hour = 0; hour < size_t{24} * 6; ++hour) {
      const bool is_busy = (first_day + (hour / 24)) % 7 < 5 && hour % 24 >= 9 && hour % 24 < 17;
      Demand("web", is_busy ? 7 : 0.4, 100, hour);
    }
    const Outcome outcome = Run(Policy::kSnug);
    EXPECT_EQ(outcome.totals.contended_core_hours, 0) << first_day;
    EXPECT_LT(outcome.nodes.back(), 4) << first_day;
  }
}

TEST_F(SimulateTest, AWeekendIsEnoughOnlyForTheCpuThatAnHpaScalesOn) {
  Read(Sized("web", "requests: {cpu: 2, memory: 2Gi}") + HpaOn("web", 8));
  scenario.start = kNow - absl::Hours(48);
  Demand("web", 0.1, 100);
  EXPECT_EQ(FinalSize(Run(Policy::kSnug), "web"), "500m/2Gi");
}

TEST_F(SimulateTest, APodUnderAnHpaIsNotDrainedAgainAndAgain) {
  Read(Sized("web", "requests: {cpu: 3}") + HpaOn("web", 4) + Sized("db", "requests: {cpu: 3}") +
       NodeOf("4"));
  scenario.steps = 96 * kStepsPerHour;
  Demand("web", 0.1, 100);
  EXPECT_EQ(Run(Policy::kSnug).totals.drains, 1);
}

TEST_F(SimulateTest, WorkThatOnlyTheFirstPodDoesIsUnservedWhileThatIsDown) {
  Read(Sized("db", "limits: {memory: 1Gi}", "replicas: 2,", "StatefulSet"));
  scenario.workloads[0].behaviour.share_of_others = 0.25;
  Demand("db", 2, 100);
  const double demand = Run(Policy::kUnchanged).totals.demand_core_hours;
  Demand("db", 2, 2000);
  const simulation::Totals killed = Run(Policy::kUnchanged).totals;
  EXPECT_THAT(killed.demand_core_hours, DoubleNear(demand, 1e-6));
  EXPECT_THAT(killed.unserved_core_hours, DoubleNear(0.75 * 24, 1e-6));
}

TEST_F(SimulateTest, PodsShrinkOnlyInTheirWindowAndGrowAtAnyTime) {
  Read(Object("Namespace", "shop", "",
              "annotations: {snug.dev/shrink-window: 'Tue 19:00-19:30 Asia/Tokyo'}") +
       Sized("web", "requests: {cpu: 1, memory: 2Gi}", "replicas: 2,") + NodeOf("4"));
  Demand("web", 0.2, 400);
  Demand("web", 1.6, 400, 40);
  Run(Policy::kSnug);
  const std::vector<int64_t>& resizes = times[Happening::Kind::kResized];
  ASSERT_GE(resizes.size(), 4);
  EXPECT_GE(resizes[0], 34 * 3600);
  EXPECT_LT(resizes[1], (34 * 3600) + 1800);
  EXPECT_GE(resizes[2], 40 * 3600);
}

}  // namespace
}  // namespace snug::test
