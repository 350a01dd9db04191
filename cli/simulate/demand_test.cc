#include "cli/simulate/demand.h"

#include <algorithm>

#include "cli/simulate/test_input.h"

namespace snug::test {
namespace {

using cli::SimulationReport;
using Series = std::vector<forecast::Sample>;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr absl::Time kStart = absl::FromUnixSeconds(1'767'225'600);
constexpr const char* kWeb = "shop/Deployment/web/app";

// One core and 100 bytes, the first at `from`.
Series Steady(int count, absl::Duration every = absl::Minutes(5),
              absl::Duration from = absl::Minutes(5)) {
  Series samples(static_cast<size_t>(count));
  for (int i = 0; forecast::Sample& sample : samples)
    sample = {kStart + from + every * i++, 1, 100};
  return samples;
}

absl::StatusOr<SimulationReport> WithDemand(forecast::Recording recording,
                                            const std::string& manifests = Web()) {
  SimulationReport report = Must(ReportOf(manifests));
  report.notes.clear();
  SNUG_RETURN_IF_ERROR(cli::AddDemand(std::move(recording), report));
  return report;
}

const simulation::Demand& DemandOf(const SimulationReport& report, size_t workload = 0) {
  return report.scenario.workloads.at(workload).demand.at("app");
}

TEST(DemandTest, EightDaysAreEightDaysHoweverTheyWereSampled) {
  const struct {
    const char* name;
    Series samples;
    int minutes;
  } cases[] = {{"from the first step's end", Steady(2304), 5},
               {"from midnight", Steady(2304, absl::Minutes(5), absl::ZeroDuration()), 5},
               {"with both ends", Steady(2305, absl::Minutes(5), absl::ZeroDuration()), 5},
               {"off the minute", Steady(2304, absl::Minutes(5), absl::Seconds(30)), 5},
               {"every two minutes", Steady(5760, absl::Minutes(2)), 2},
               {"twice a minute", Steady(23040, absl::Seconds(30), absl::Seconds(30)), 1},
               {"hourly", Steady(192, absl::Hours(1)), 5}};
  for (const auto& [name, samples, minutes] : cases) {
    SCOPED_TRACE(name);
    const SimulationReport report = Must(WithDemand({{kWeb, samples}}));
    const simulation::Scenario& scenario = report.scenario;
    EXPECT_EQ(scenario.step, absl::Minutes(minutes));
    EXPECT_EQ(scenario.End() - scenario.start, absl::Hours(192));
    EXPECT_EQ(absl::ToUnixSeconds(scenario.start) % 60, 0);
    EXPECT_EQ(DemandOf(report).cores, std::vector<double>(static_cast<size_t>(scenario.steps), 1));
    EXPECT_THAT(scenario.workloads[0].present, IsEmpty());
    EXPECT_THAT(report.notes, IsEmpty());
  }
}

TEST(DemandTest, AveragesFinerCpuAndTakesThePeakOfMemory) {
  Series samples = Steady(3000, absl::Seconds(30), absl::Seconds(30));
  samples[2] = {samples[2].at, 3, 500};
  const SimulationReport report = Must(WithDemand({{kWeb, samples}}));
  EXPECT_EQ(report.scenario.start, kStart);
  EXPECT_THAT(std::span(DemandOf(report).cores).first(3), ElementsAre(1, 2, 1));
  EXPECT_THAT(std::span(DemandOf(report).bytes).first(3), ElementsAre(100, 500, 100));
}

TEST(DemandTest, ACoarserSampleHoldsThroughTheTimeBeforeIt) {
  Series samples = Steady(200, absl::Minutes(10));
  samples[1].cores = 3;
  const SimulationReport report = Must(WithDemand({{kWeb, samples}}));
  EXPECT_THAT(std::span(DemandOf(report).cores).first(5), ElementsAre(1, 1, 3, 3, 1));
}

TEST(DemandTest, AGapHoldsTheLastValue) {
  Series samples = Steady(600);
  samples[9].cores = 7;
  samples.erase(samples.begin() + 10, samples.begin() + 40);
  const SimulationReport report = Must(WithDemand({{kWeb, samples}}));
  EXPECT_THAT(std::span(DemandOf(report).cores).subspan(9, 31), Each(7));
  EXPECT_EQ(DemandOf(report).cores.at(40), 1);
  EXPECT_THAT(report.notes,
              ElementsAre(HasSubstr("each gap holds the last value: shop/Deployment/web/app")));
}

TEST(DemandTest, AWorkloadHasPodsFromItsFirstSampleToItsLast) {
  const SimulationReport report = Must(
      WithDemand({{kWeb, Steady(600)},
                  {"shop/Deployment/late/app", Steady(100, absl::Minutes(5), absl::Minutes(55))},
                  {"shop/Deployment/ragged/app", Steady(596, absl::Minutes(5), absl::Minutes(15))}},
                 Web() + WorkloadOf("Deployment", "late") + WorkloadOf("Deployment", "ragged")));
  const std::vector<bool>& late = report.scenario.workloads.at(0).present;
  EXPECT_EQ(std::ranges::find(late, true) - late.begin(), 10);
  EXPECT_EQ(std::ranges::count(late, true), 100);
  EXPECT_THAT(report.scenario.workloads.at(1).present, IsEmpty());
  EXPECT_THAT(DemandOf(report, 1).bytes, Each(100));
}

TEST(DemandTest, AJobRunsOnlyWhileItUsesSomething) {
  Series runs = Steady(20, absl::Hours(1), absl::Hours(1));
  runs[0] = {runs[0].at, 0, 0};
  const SimulationReport report =
      Must(WithDemand({{kWeb, Steady(600)}, {"shop/cj/hourly/app", runs}},
                      Web() + WorkloadOf("CronJob", "hourly") + WorkloadOf("Job", "never")));
  const std::vector<bool>& hourly = report.scenario.workloads.at(0).present;
  EXPECT_EQ(std::ranges::count(hourly, true), 19);
  EXPECT_TRUE(hourly.at(23));
  EXPECT_EQ(DemandOf(report).cores.at(24), 0);
  EXPECT_EQ(report.scenario.workloads.at(2).present, std::vector(600, false));
}

TEST(DemandTest, WithOnlyJobsTheOtherSeriesTellTheTime) {
  const SimulationReport report = Must(WithDemand(
      {{kWeb, Steady(600)}, {"shop/Job/once/app", Steady(3)}}, WorkloadOf("Job", "once")));
  EXPECT_EQ(report.scenario.steps, 600);
}

TEST(DemandTest, ListsWhatDoesNotMatch) {
  const SimulationReport report = Must(
      WithDemand({{"shop/DEPLOY/web/app", Steady(600)},
                  {"shop/Deployment/web/typo", Steady(9000)},
                  {"web", Steady(1)}},
                 Web() + WorkloadOf("Deployment", "api", "",
                                    "initContainers: [{name: init}], containers: [{name: app}]")));
  EXPECT_EQ(report.scenario.steps, 600);
  EXPECT_THAT(report.series_without_container, ElementsAre("shop/Deployment/web/typo", "web"));
  EXPECT_THAT(report.containers_without_series, ElementsAre("shop/Deployment/api/app"));
  EXPECT_THAT(report.scenario.workloads.at(0).demand, IsEmpty());
  EXPECT_THAT(report.scenario.workloads.at(0).present, IsEmpty());
}

TEST(DemandTest, RefusesWhatCannotBeSimulated) {
  EXPECT_THAT(ErrorOf(WithDemand({{"web", Steady(600)}})),
              testing::ContainsRegex("it has \"web\", .* such as \"shop/Deployment/web/app\""));
  EXPECT_THAT(ErrorOf(WithDemand({{kWeb, Steady(600)}, {"shop/deploy/web/app", Steady(600)}})),
              HasSubstr("are of the same container"));
  for (const int count : {1, 288, 289})
    EXPECT_THAT(ErrorOf(WithDemand({{kWeb, Steady(count)}})), HasSubstr("needs more than a day"));
  EXPECT_THAT(ErrorOf(WithDemand({{kWeb, Steady(93 * 24, absl::Hours(1))}})),
              HasSubstr("more than 92 days"));
  EXPECT_THAT(ErrorOf(cli::CheckDemandFits(Must(ReportOf(Web())).scenario, 20'000'001)),
              HasSubstr("the limit for a simulation"));
}

}  // namespace
}  // namespace snug::test
