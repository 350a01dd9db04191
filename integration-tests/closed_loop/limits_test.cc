#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "integration-tests/closed_loop/closed_loop.h"
#include "libs/base/time.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::Not;
using testing::StartsWith;

constexpr const char* kRatio = R"({"containerName": "*", "controlledValues": "RequestsAndLimits"})";

auto Between(absl::string_view low, absl::string_view high) {
  return AllOf(Ge(Q(low)), Le(Q(high)));
}

class LimitsTest : public ClosedLoopTest {
 protected:
  // That share of the memory limit with which the container has started.
  static Demand Heap(double share) {
    const auto by_start = std::make_shared<std::map<int64_t, Quantity>>();
    return [=](const v1::Container& container) {
      const Quantity limit = Find(container.resources().limits(), "memory").value();
      const int64_t start = container.running_unix_seconds();
      const Quantity first = start == 0 ? limit : by_start->emplace(start, limit).first->second;
      return Memory(first.ToDouble() * share);
    };
  }
};

TEST_F(LimitsTest, OneKillByTheNodeLeavesRequestsNearUse) {
  demand[""] = Uses("10m/450Mi");
  Deploy({.replicas = 3, .sizes = "100m/400Mi -/6Gi"});
  Run(absl::Hours(1));
  Kill("web-0");
  Run(absl::Minutes(5));
  EXPECT_EQ(Limit("web-0", "memory"), Q("12Gi"));
  EXPECT_EQ(Limit("web-1", "memory"), Q("6Gi"));
  RunADay();
  for (const char* pod : {"web-0", "web-1", "web-2"}) {
    EXPECT_THAT(Request(pod, "memory"), Between("450Mi", "520Mi")) << pod;
    EXPECT_EQ(Limit(pod, "memory"), Q("12Gi")) << pod;
  }
  Run(absl::Hours(8 * 24), absl::Hours(12));
  Run(absl::Minutes(10));
  EXPECT_EQ(Limit("web-1", "memory"), Q("6Gi"));
}

TEST_F(LimitsTest, OneKillByTheNodeDoublesNoOtherGuaranteedPod) {
  demand[""] = Uses("10m/450Mi");
  Deploy({.replicas = 2, .sizes = "100m/6Gi 100m/6Gi"});
  Run(absl::Hours(1));
  Kill("web-0");
  RunADay();
  EXPECT_EQ(SizeInForce("web-1"), "100m/6Gi 100m/6Gi");
}

TEST_F(LimitsTest, UnderTheRatioALimitStopsAtTheNode) {
  demand[""] = Uses("10m/4800Mi");
  Deploy({.sizes = "100m/400Mi -/6Gi"}, {.container_policy = kRatio});
  Run(absl::Minutes(10));
  // The ratio would give 75Gi.
  EXPECT_THAT(Limit("web-0", "memory"), Between("60Gi", "64Gi"));
}

TEST_F(LimitsTest, AHeapThatFollowsItsLimitDoesNotRaiseIt) {
  demand[""] = Heap(0.8);
  Deploy({.sizes = "100m/512Mi -/1Gi"});
  for (int start = 0; start < 5; ++start) {
    Run(absl::Hours(2), absl::Minutes(10));
    Delete("web-0");
  }
  EXPECT_EQ(highest_limit["web-0"], Q("1Gi"));
  EXPECT_THAT(Request("web-0", "memory"), Between("819Mi", "950Mi"));
}

TEST_F(LimitsTest, AHeapThatFillsEachRaisedLimitIsNamed) {
  demand[""] = Heap(0.96);
  Deploy({.sizes = "100m/512Mi -/1Gi"});
  for (int start = 0; start < 12; ++start) {
    Run(absl::Hours(2), absl::Minutes(10));
    Delete("web-0");
  }
  EXPECT_LE(highest_limit["web-0"], Q("2Gi"));
  EXPECT_THAT(Condition("UseFillsLimit"), StartsWith("Heap"));
}

TEST_F(LimitsTest, AHeapThatIsKnownToFollowItsLimitIsNeverRaisedByUse) {
  demand[""] = Heap(0.96);
  Deploy({.sizes = "100m/512Mi -/1Gi",
          .pod = R"({"app": {"args": ["java", "-XX:MaxRAMPercentage=85"]}})"},
         {.container_policy = kRatio});
  Run(absl::Hours(3), absl::Minutes(10));
  EXPECT_EQ(highest_limit["web-0"], Q("1Gi"));
  EXPECT_THAT(Condition("UseFillsLimit"), StartsWith("Heap"));
}

TEST_F(LimitsTest, ACacheThatFillsEachRaisedLimitIsNamed) {
  demand[""] = [](const v1::Container& container) {
    return Memory(0.99 *
                  Find(container.in_force().limits(), "memory").value_or(Q("1Gi")).ToDouble());
  };
  Deploy({.sizes = "100m/1Gi 100m/1Gi"});
  Run(absl::Hours(48), absl::Minutes(20));
  EXPECT_LE(highest_limit["web-0"], Q("2Gi"));
  EXPECT_THAT(Condition("UseFillsLimit"), StartsWith("Cache"));
  EXPECT_THAT(events, Contains("web-0: UseFillsLimit"));
}

TEST_F(LimitsTest, ALeakInOneReplicaIsBoundedNamedAndTakenBack) {
  demand = {{"", Uses("10m/200Mi")}, {"web-0", Leak(400)}};
  Deploy({.replicas = 3, .sizes = "100m/256Mi -/512Mi"});
  Run(absl::Hours(48), absl::Minutes(10));
  EXPECT_EQ(highest_limit["web-0"], Q("4Gi"));
  EXPECT_LE(highest_limit["web-1"], Q("1Gi"));
  EXPECT_THAT(Condition("UseFillsLimit"),
              AllOf(StartsWith("Leak"), HasSubstr("snug.dev/max-memory")));
  EXPECT_THAT(events, Contains("web-0: UseFillsLimit"));
  for (const char* pod : {"web-0", "web-1"}) {
    EXPECT_EQ(Limit(pod, "memory"), Q("512Mi")) << pod;
    EXPECT_LE(Request(pod, "memory"), Q("256Mi")) << pod;
  }
}

TEST_F(LimitsTest, AReplicaThatSpinsTakesNoOtherToTheBoundAndComesBack) {
  demand = {{"", Uses("50m/100Mi")}, {"web-0", Uses("64/100Mi")}};
  Deploy({.replicas = 3, .sizes = "100m/256Mi 500m/-"});
  Run(absl::Hours(2), absl::Minutes(2));
  EXPECT_EQ(Limit("web-0", "cpu"), Q("4"));
  EXPECT_LE(Limit("web-1", "cpu"), Q("1500m"));
  demand.erase("web-0");
  RunADay();
  Run(absl::Minutes(10));
  EXPECT_LT(Request("web-0", "cpu"), Q("500m"));
  EXPECT_EQ(Limit("web-0", "cpu"), Q("500m"));
}

TEST_F(LimitsTest, AMaximumOnTheNamespaceCountsForTheHistoryTooAndIsNamedWhereItBinds) {
  v1::Namespace ns;
  ns.mutable_meta()->set_name("shop");
  (*ns.mutable_enrolment())["snug.dev/max-memory"] = "8Gi";
  (*ns.mutable_enrolment())["snug.dev/max-cpu"] = "100m";
  listing.Put(apis::kNamespace.Id(), ns);
  demand[""] = Uses("800m/3Gi");
  Deploy({.sizes = "100m/128Mi -/256Mi"});
  Run(absl::Hours(1));
  EXPECT_GE(Request("web-0", "memory"), Q("3Gi"));
  EXPECT_EQ(Request("web-0", "cpu"), Q("100m"));
  EXPECT_THAT(events, Contains("web-0: LimitBound"));
}

TEST_F(LimitsTest, ASlowLeakDoesNotPassForACure) {
  demand = {{"", Uses("10m/200Mi")}, {"web-0", Leak(40)}};
  Deploy({.replicas = 2, .sizes = "100m/256Mi -/512Mi"});
  Run(absl::Hours(9 * 24), absl::Hours(2));
  EXPECT_GT(highest_limit["web-0"], Q("2Gi"));
  EXPECT_LE(highest_limit["web-1"], Q("1Gi"));
  EXPECT_THAT(Condition("UseFillsLimit"), StartsWith("Leak"));
}

TEST_F(LimitsTest, AReplicaThatIsKilledAtAnySizeLeavesTheOthersAlone) {
  demand = {{"", Uses("10m/100Mi")}, {"web-0", Uses("10m/1000Gi")}};
  Deploy({.replicas = 3, .sizes = "100m/256Mi 100m/256Mi"});
  Run(absl::Minutes(90));
  EXPECT_EQ(highest_limit["web-0"], Q("2Gi"));
  EXPECT_EQ(highest_limit["web-1"], Q("256Mi"));
  EXPECT_EQ(SizeInForce("web-0"), "100m/256Mi 100m/256Mi");
  Delete("web-2");
  EXPECT_EQ(SizeInForce("web-2"), "100m/256Mi 100m/256Mi");
}

TEST_F(LimitsTest, RaisingTheBoundResumesARescue) {
  demand[""] = Uses("10m/3Gi");
  Deploy({.sizes = "100m/128Mi -/256Mi"});
  Run(absl::Minutes(90));
  EXPECT_EQ(Limit("web-0", "memory"), Q("256Mi"));
  api.Edit(apis::kVerticalPodAutoscaler, "web",
           R"({"metadata": {"annotations": {"snug.dev/max-memory": "3500Mi"}}})");
  Run(absl::Minutes(30));
  EXPECT_EQ(Limit("web-0", "memory"), Q("3500Mi"));
  EXPECT_TRUE(Pod("web-0").ready());
  EXPECT_EQ(Condition("UseFillsLimit"), "absent");
}

TEST_F(LimitsTest, OthersFollowARaiseOnceItHasCured) {
  demand = {{"", Uses("10m/100Mi")}, {"web-0", Uses("10m/700Mi")}};
  Deploy({.replicas = 2, .sizes = "100m/128Mi -/256Mi"});
  Run(absl::Minutes(10));
  EXPECT_EQ(Limit("web-0", "memory"), Q("1Gi"));
  EXPECT_EQ(Limit("web-1", "memory"), Q("256Mi"));
  Run(absl::Minutes(15));
  EXPECT_EQ(Limit("web-1", "memory"), Q("1Gi"));
  // The use that it allows is then learned, and holds the limit once the kill has aged out.
  Run(absl::Hours(9 * 24), absl::Hours(3));
  const int before = kills;
  Delete("web-0");
  Run(absl::Minutes(5));
  EXPECT_EQ(kills, before);
  EXPECT_THAT(Request("web-0", "memory"), Between("700Mi", "800Mi"));
}

TEST_F(LimitsTest, OthersFollowAtOnceWhenASecondPodIsKilled) {
  demand = {{"", Uses("10m/400Mi")}, {"web-2", Uses("10m/100Mi")}};
  Deploy({.replicas = 3, .sizes = "100m/128Mi -/256Mi"});
  Run(absl::Minutes(2));
  EXPECT_EQ(Limit("web-2", "memory"), Q("512Mi"));
}

TEST_F(LimitsTest, AJobsNextRunFollowsAtOnce) {
  demand[""] = Uses("10m/400Mi");
  Deploy({.kind = "Job",
          .sizes = "100m/128Mi -/256Mi",
          .pod = R"({"spec": {"restartPolicy": "Never"}})"});
  Run(absl::Minutes(1));
  Delete("web-0");
  Run(absl::Minutes(1));
  EXPECT_EQ(Limit("web-0", "memory"), Q("512Mi"));
  EXPECT_EQ(kills, 1);
}

TEST_F(LimitsTest, InModeInitialNewPodsGetTheRaise) {
  demand[""] = Uses("10m/400Mi");
  Deploy({.sizes = "100m/128Mi -/256Mi"}, {.mode = "Initial"});
  Run(absl::Minutes(5));
  EXPECT_EQ(Limit("web-0", "memory"), Q("256Mi"));
  Delete("web-0");
  EXPECT_EQ(Limit("web-0", "memory"), Q("512Mi"));
}

TEST_F(LimitsTest, AKilledSidecarIsRaisedAlone) {
  demand[""] = Uses("10m/50Mi");
  sidecar_demand = Uses("2m/50Mi");
  Deploy({.sizes = "100m/128Mi -/256Mi", .sidecar = "10m/16Mi -/32Mi"});
  Run(absl::Minutes(5));
  EXPECT_EQ(Find(Pod("web-0").containers(0).in_force().limits(), "memory"), Q("64Mi"));
  EXPECT_EQ(SizeInForce("web-0"), "100m/128Mi -/256Mi");
}

TEST_F(LimitsTest, AKilledChildProcessRaisesTheLimitOnce) {
  demand[""] = Uses("10m/50Mi");
  Deploy({.sizes = "100m/128Mi -/256Mi"});
  Run(absl::Minutes(30));
  observe = [](const v1::Container&, v1::ContainerUsage& sample) { sample.set_oom_event(true); };
  Run(absl::Minutes(2));
  observe = [](const v1::Container&, v1::ContainerUsage&) {};
  Run(absl::Minutes(10));
  EXPECT_EQ(SizeInForce("web-0"), "100m/128Mi -/512Mi");
}

TEST_F(LimitsTest, AThrottledGuaranteedPodHasItsNeedWithinTenMinutes) {
  demand[""] = Uses("1/100Mi");
  Deploy({.sizes = "250m/256Mi 250m/256Mi"});
  Run(absl::Minutes(10));
  EXPECT_GE(Limit("web-0", "cpu"), Q("1"));
  EXPECT_THAT(events, Contains("web-0: Throttled"));
  // It does not keep twice its need.
  RunADay();
  Run(absl::Minutes(10));
  EXPECT_THAT(Limit("web-0", "cpu"), Between("1050m", "1400m"));
}

TEST_F(LimitsTest, AnHpasNewPodsGoBeforeAHigherCpuLimit) {
  demand[""] = Uses("100m/100Mi");
  Deploy({.replicas = 2, .sizes = "200m/256Mi 500m/-"});
  AddHpa(R"({"name": "cpu", "target": {"type": "AverageValue", "averageValue": "400m"}})");
  Run(absl::Minutes(10));
  Delete("web-1");
  demand["web-0"] = Uses("1/100Mi");
  Run(absl::Minutes(2));
  EXPECT_EQ(Limit("web-0", "cpu"), Q("500m"));
  Run(absl::Minutes(3));
  EXPECT_GE(Limit("web-0", "cpu"), Q("1"));
}

TEST_F(LimitsTest, ThrottlingStopsAtTheBoundWithAWarning) {
  demand[""] = Uses("100/100Mi");
  Deploy({.replicas = 2, .sizes = "100m/256Mi 250m/-"},
         {.annotations = R"({"snug.dev/max-cpu": "1500m"})"});
  Run(absl::Hours(3));
  EXPECT_EQ(Limit("web-0", "cpu"), Q("1500m"));
  EXPECT_THAT(events, Contains("web-0: LimitBound"));
}

TEST_F(LimitsTest, ALimitThatAdviceHasRaisedStaysAFifthAboveIt) {
  demand[""] = Uses("900m/100Mi");
  Deploy({.sizes = "100m/256Mi 250m/-"});
  // The raises for throttling have aged out by then.
  Run(absl::Minutes(30));
  Run(absl::Hours(9 * 24), absl::Hours(3));
  EXPECT_THAT(Request("web-0", "cpu"), Between("900m", "1"));
  EXPECT_NEAR(Limit("web-0", "cpu").ToDouble(), 1.2 * Request("web-0", "cpu").ToDouble(), 0.002);
}

TEST_F(LimitsTest, APodThatSpinsTakesOnlyItsShareOfAQuota) {
  v1::ResourceQuota quota;
  quota.mutable_meta()->set_namespace_("shop");
  quota.mutable_meta()->set_name("cpu");
  Set(*quota.mutable_hard()->mutable_limits(), "cpu", Q("3"));
  listing.Put(apis::kResourceQuota.Id(), quota);
  demand = {{"", Uses("50m/100Mi")}, {"web-0", Uses("64/100Mi")}};
  Deploy({.replicas = 3, .sizes = "100m/256Mi 500m/-"});
  Run(absl::Minutes(30));
  EXPECT_THAT(Limit("web-0", "cpu"), Between("600m", "1"));
  EXPECT_THAT(events, Contains("web-0: ResourceQuota"));
}

TEST_F(LimitsTest, PrometheusShowsThrottlingThatAveragesHide) {
  demand[""] = Uses("100m/100Mi");
  observe = [](const v1::Container& container, v1::ContainerUsage& sample) {
    sample.set_throttled_share(Find(container.in_force().limits(), "cpu") < Q("500m") ? 0.8F : 0);
  };
  Deploy({.sizes = "200m/256Mi 250m/-"});
  Run(absl::Minutes(30));
  EXPECT_EQ(SizeInForce("web-0"), "200m/256Mi 500m/-");
}

TEST_F(LimitsTest, InModeRecreateAThrottledPodIsReplacedByALargerOne) {
  demand = {{"", Uses("400m/100Mi")}};
  Deploy({.replicas = 2, .sizes = "100m/256Mi 250m/-"}, {.mode = "Recreate"});
  Run(absl::Minutes(30));
  EXPECT_GT(Limit("web-0", "cpu"), Q("400m"));
  EXPECT_GT(Limit("web-1", "cpu"), Q("400m"));
  EXPECT_LE(evictions, 4);
}

TEST_F(LimitsTest, AQuietDayLowersNoLimitUnasked) {
  demand[""] = Uses("12m/100Mi");
  Deploy({.sizes = "250m/600Mi 250m/600Mi"});
  RunADay();
  EXPECT_EQ(SizeInForce("web-0"), "250m/600Mi 250m/600Mi");
}

TEST_F(LimitsTest, ALimitThatWasAskedToShrinkComesBackUnderLoad) {
  demand[""] = Uses("12m/100Mi");
  Deploy({.replicas = 2, .sizes = "250m/600Mi 250m/600Mi"}, {.container_policy = kRatio});
  RunADay();
  Run(absl::Hours(1));
  EXPECT_LT(Limit("web-0", "cpu"), Q("25m"));
  demand["web-0"] = Uses("200m/100Mi");
  Run(absl::Minutes(3));
  EXPECT_GE(Limit("web-0", "cpu"), Q("250m"));
  EXPECT_GE(Limit("web-1", "cpu"), Q("250m"));
}

TEST_F(LimitsTest, ALoweredLimitComesBackWhenTheNextStartFails) {
  demand[""] = Uses("12m/100Mi");
  Deploy({.sizes = "600m/256Mi 1200m/-"},
         {.annotations = R"({"snug.dev/limits": "proportional"})"});
  RunADay();
  Run(absl::Hours(1));
  EXPECT_LT(Limit("web-0", "cpu"), Q("50m"));
  crashes = [](const v1::Container& app) {
    return Find(app.resources().limits(), "cpu") < Q("400m");
  };
  Delete("web-0");
  Run(absl::Minutes(1));
  EXPECT_TRUE(Pod("web-0").ready());
  // It is not lowered again the next day.
  RunADay();
  EXPECT_EQ(Limit("web-0", "cpu"), Q("1200m"));
}

TEST_F(LimitsTest, ALoweredLimitComesBackWhenAChildIsKilled) {
  demand[""] = Uses("12m/20Mi");
  Deploy({.sizes = "100m/600Mi -/600Mi"}, {.container_policy = kRatio});
  RunADay();
  Run(absl::Hours(1));
  EXPECT_LT(Limit("web-0", "memory"), Q("400Mi"));
  observe = [](const v1::Container& app, v1::ContainerUsage& sample) {
    sample.set_oom_event(Find(app.in_force().limits(), "memory") < Q("420Mi"));
  };
  Run(absl::Minutes(2));
  EXPECT_EQ(Limit("web-0", "memory"), Q("600Mi"));
  RunADay();
  EXPECT_EQ(Limit("web-0", "memory"), Q("600Mi"));
}

TEST_F(LimitsTest, CpuPressureGivesALoweredRequestBack) {
  demand[""] = Uses("12m/100Mi");
  Deploy({.sizes = "600m/256Mi"});
  RunADay();
  EXPECT_LT(Request("web-0", "cpu"), Q("25m"));
  observe = [](const v1::Container&, v1::ContainerUsage& sample) { sample.set_cpu_pressure(0.7F); };
  Run(absl::Minutes(3));
  EXPECT_EQ(Request("web-0", "cpu"), Q("600m"));
}

struct RuntimeCase {
  const char* pod;
  const char* limit;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest asks for it.
class RuntimeTest : public ClosedLoopTest, public testing::WithParamInterface<RuntimeCase> {};

TEST_P(RuntimeTest, TheRatioKeepsALimitAboveWhatTheRuntimeBelievesItHas) {
  demand[""] = Uses("100m/600Mi");
  Deploy({.sizes = "1/2Gi -/2Gi", .pod = GetParam().pod}, {.container_policy = kRatio});
  RunADay();
  Run(absl::Minutes(5));
  EXPECT_LT(Request("web-0", "memory"), Q("700Mi"));
  EXPECT_EQ(Limit("web-0", "memory"), Q(GetParam().limit));
  Delete("web-0");
  EXPECT_EQ(Limit("web-0", "memory"), Q(GetParam().limit));
}

INSTANTIATE_TEST_SUITE_P(
    Runtimes, RuntimeTest,
    testing::Values(
        RuntimeCase{
            R"({"app": {"env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-XX:MaxRAMPercentage=75"}]}})",
            "2Gi"},
        RuntimeCase{R"({"app": {"command": ["java", "-Xmx1g", "-jar", "a.jar"]}})", "1536Mi"},
        RuntimeCase{R"({"app": {"env": [{"name": "GOMEMLIMIT", "value": "1800MiB"}]}})", "2Gi"},
        RuntimeCase{R"({"metadata": {"annotations": {"snug.dev/runtime": "dotnet"}}})", "2Gi"}));

TEST_F(LimitsTest, ALimitStaysAboveAnHpasScalePoint) {
  demand[""] = Uses("110m/100Mi");
  Deploy({.sizes = "1/256Mi 1/-"}, {.container_policy = kRatio});
  RunADay();
  EXPECT_LT(Limit("web-0", "cpu"), Q("200m"));
  AddHpa(R"({"name": "cpu", "target": {"type": "AverageValue", "averageValue": "650m"}})");
  RunADay();
  EXPECT_THAT(Limit("web-0", "cpu"), Between("750m", "1"));
  EXPECT_LT(Request("web-0", "cpu"), Q("200m"));
}

TEST_F(LimitsTest, ARequestGoesBackToTheTemplatesWhenAnHpaAppears) {
  demand[""] = Uses("300m/100Mi");
  Deploy({.replicas = 2, .sizes = "1/256Mi"}, {.annotations = R"({"snug.dev/hpa": "hold"})"});
  RunADay();
  EXPECT_LT(Request("web-0", "cpu"), Q("400m"));
  AddHpa(R"({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}})");
  EXPECT_EQ(Request("web-0", "cpu"), Q("1"));
  EXPECT_EQ(Request("web-1", "cpu"), Q("1"));
  EXPECT_LT(Request("web-1", "memory"), Q("128Mi"));
}

TEST_F(LimitsTest, ARequestFollowsTheLoadWhileAnHpaComesAndGoes) {
  const std::string metric =
      R"({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}})";
  demand[""] = Uses("100m/100Mi");
  Deploy({.sizes = "1/256Mi"});
  RunADay();
  const Quantity advised = Request("web-0", "cpu");
  AddHpa(metric);
  EXPECT_EQ(Request("web-0", "cpu"), Q("250m"));
  api.Remove(apis::kHorizontalPodAutoscaler, "web");
  Run(absl::Minutes(5));
  EXPECT_EQ(Request("web-0", "cpu"), advised);
  AddHpa(metric);
  demand[""] = Uses("180m/100Mi");
  Run(absl::Minutes(1));
  EXPECT_THAT(Request("web-0", "cpu"), Between("414m", "500m"));
  demand[""] = Uses("100m/100Mi");
  Run(absl::Minutes(45));
  EXPECT_THAT(Request("web-0", "cpu"), Between("414m", "500m"));
  Run(absl::Hours(6), absl::Minutes(10));
  EXPECT_THAT(Request("web-0", "cpu"), Between("250m", "280m"));
  api.Remove(apis::kVerticalPodAutoscaler, "web");
  Run(absl::Minutes(1));
  EXPECT_EQ(Request("web-0", "cpu"), Q("1"));
}

TEST_F(LimitsTest, ARequestThatGrewHidesNoLoadFromAnHpaThatAppears) {
  demand[""] = Uses("900m/100Mi");
  Deploy({.sizes = "200m/256Mi"});
  RunADay();
  EXPECT_GT(Request("web-0", "cpu"), Q("900m"));
  AddHpa(R"({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}})");
  Run(absl::Minutes(5));
  EXPECT_EQ(Request("web-0", "cpu"), Q("200m"));
}

TEST_F(LimitsTest, ThrottlingChangesNoRequestThatAnHpaCountsOn) {
  demand[""] = Uses("900m/100Mi");
  Deploy({.sizes = "200m/256Mi 200m/256Mi"});
  AddHpa(R"({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}})");
  Run(absl::Minutes(30));
  EXPECT_EQ(Request("web-0", "cpu"), Q("200m"));
}

TEST_F(LimitsTest, AZeroLimitStaysValid) {
  demand[""] = Uses("0/100Mi");
  Deploy({.sizes = "0/512Mi 0/1Gi"});
  RunADay();
  Delete("web-0");
  EXPECT_THAT(SizeInForce("web-0"), testing::MatchesRegex("0/1[01].Mi 0/1Gi"));
}

TEST_F(LimitsTest, ASmallPodStaysSmall) {
  demand[""] = Uses("2m/11Mi");
  Deploy({.sizes = "5m/24Mi -/96Mi"});
  RunADay();
  EXPECT_EQ(SizeInForce("web-0"), "5m/16Mi -/96Mi");
}

TEST_F(LimitsTest, WholeCpusStayWhole) {
  demand[""] = Uses("1980m/100Mi");
  AddNode("node-0", "3500m/64Gi");
  Deploy({.sizes = "2/1Gi 2/1Gi"});
  Run(absl::Hours(2));
  EXPECT_EQ(SizeInForce("web-0"), "3/1Gi 3/1Gi");
  Delete("web-0");
  EXPECT_EQ(SizeInForce("web-0"), "3/1Gi 3/1Gi");
}

TEST_F(LimitsTest, NoBudgetHoldsBackNeededGrowth) {
  demand[""] = Uses("100m/100Mi");
  Deploy({.sizes = "100m/256Mi"});
  RunADay();
  for (int hour = 1; hour <= 6; ++hour) {
    demand[""] = Uses(absl::StrCat(100 + (hour * 60), "m/100Mi"));
    Run(absl::Hours(1), absl::Minutes(5));
  }
  demand[""] = Uses("6440m/100Mi");
  Run(absl::Hours(2), absl::Minutes(5));
  EXPECT_GE(Request("web-0", "cpu"), Q("6440m"));
}

TEST_F(LimitsTest, BurstableLetsANewPodKeepItsLimitAndLowerItsRequest) {
  demand[""] = Uses("100m/100Mi");
  Deploy({.replicas = 2, .sizes = "1/1Gi 1/1Gi"},
         {.mode = "InPlaceOrRecreate", .annotations = R"({"snug.dev/qos": "burstable"})"});
  RunADay();
  Run(absl::Minutes(10));
  EXPECT_EQ(evictions, 2);
  EXPECT_THAT(SizeInForce("web-1"), testing::MatchesRegex("1..m/1..Mi 1/1Gi"));
}

TEST_F(LimitsTest, AnAnnotationThatCannotBeReadHoldsThePod) {
  demand[""] = Uses("500m/100Mi");
  Deploy({.sizes = "100m/256Mi"}, {.annotations = R"({"snug.dev/max-memory": "2 GB"})"});
  Run(absl::Minutes(5));
  EXPECT_EQ(SizeInForce("web-0"), "100m/256Mi");
  EXPECT_THAT(events, Contains("web-0: BadAnnotation"));
}

TEST_F(LimitsTest, PodsThatTheFirstReleaseInflatedComeBackByACanary) {
  demand[""] = Uses("10m/100Mi");
  Deploy({.replicas = 3, .sizes = "100m/256Mi 100m/256Mi"});
  RunADay();
  api.Add(apis::kSizingRecord, "statefulset-web",
          absl::Substitute(R"({"spec": {
    "targetRef": {"kind": "StatefulSet", "name": "web"},
    "rescues": [{"container": "app", "killedAt": "$0", "killedRequest": "16Gi",
                 "least": {"requests": {"memory": "16Gi"}, "limits": {"memory": "16Gi"}}}]}})",
                           FormatSeconds(clock.Now())));
  for (const char* pod : {"web-0", "web-1", "web-2"}) SetSize(pod, "100m/16Gi 100m/16Gi");
  Run(absl::Seconds(90), absl::Seconds(30));
  EXPECT_EQ(SizeInForce("web-0"), "100m/256Mi 100m/256Mi");
  EXPECT_EQ(SizeInForce("web-2"), "100m/16Gi 100m/16Gi");
  Run(absl::Minutes(5));
  EXPECT_EQ(SizeInForce("web-2"), "100m/256Mi 100m/256Mi");
}

TEST_F(LimitsTest, AnInflatedLimitThatAHeapMayRelyOnStaysWithAWarningUntilThePodIsNew) {
  demand[""] = Uses("10m/600Mi");
  Deploy({.sizes = "100m/512Mi -/1Gi",
          .pod = R"({"app": {"args": ["java", "-XX:MaxRAMPercentage=75"]}})"});
  RunADay();
  SetSize("web-0", "100m/9Gi -/18Gi");
  Run(absl::Minutes(30));
  EXPECT_EQ(Limit("web-0", "memory"), Q("18Gi"));
  EXPECT_THAT(events, Contains("web-0: MemoryInUse"));
  Delete("web-0");
  EXPECT_EQ(Limit("web-0", "memory"), Q("1Gi"));
}

TEST_F(LimitsTest, ALimitThatTheFirstReleaseLoweredComesBackAtOnce) {
  demand[""] = Uses("10m/100Mi");
  Deploy({.sizes = "250m/256Mi 500m/1Gi"});
  Run(absl::Minutes(5));
  SetSize("web-0", "25m/250Mi 50m/1000Mi");
  Run(absl::Seconds(1), absl::Seconds(1));
  EXPECT_THAT(SizeInForce("web-0"), testing::EndsWith(" 500m/1Gi"));
  EXPECT_THAT(events, Not(Contains("web-0: Throttled")));
}

}  // namespace
}  // namespace snug::test
