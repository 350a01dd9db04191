#include "cli/simulate/simulation_data.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>

#include <nlohmann/json.hpp>

#include "cli/simulate/wording.h"

namespace snug::cli {
namespace {

using simulation::Outcome;
using simulation::Point;

// To a multiple of 1 / `parts`. A whole number prints without ".0".
Document Rounded(double value, double parts) {
  constexpr double kMostExact = 9e15;
  const double rounded = std::round(value * parts) / parts;
  if (!std::isfinite(rounded)) return 0;
  if (rounded == std::floor(rounded) && std::abs(rounded) < kMostExact)
    return static_cast<int64_t>(rounded);
  return rounded;
}

Document Hours(double hours) { return Rounded(hours, 1e4); }
Document Money(double money) { return Rounded(money, 100); }

// An ordered object copies all its values whenever it grows, and timelines are large.
Document ObjectWithRoom() {
  constexpr size_t kMostMembers = 16;
  Document object = Document::object();
  object.get_ref<Document::object_t&>().reserve(kMostMembers);
  return object;
}

void AddColumn(const char* name, const std::vector<double>& values, Document& columns) {
  Document::array_t column;
  column.reserve(values.size());
  for (const double value : values) {
    // About four digits are all that a chart needs.
    const double parts = value < 10 ? 1000 : 100;
    column.push_back(Rounded(value, value < 100 ? parts : 1));
  }
  if (std::ranges::any_of(column, [](const Document& value) { return value != 0; }))
    columns[name] = std::move(column);
}

Document Columns(const std::vector<Point>& timeline) {
  constexpr double kMebibyte = 1 << 20;
  Document columns = ObjectWithRoom();
  std::vector<double> values(timeline.size());
  const auto add = [&](const char* name, double (*value_of)(const Point&)) {
    std::ranges::transform(timeline, values.begin(), value_of);
    AddColumn(name, values, columns);
  };
  add("cpuDemand", [](const Point& at) { return at.cpu.demand; });
  add("cpuPeakDemand", [](const Point& at) { return at.cpu.peak_demand; });
  add("cpuRequest", [](const Point& at) { return at.cpu.request; });
  add("cpuLimit", [](const Point& at) { return at.cpu.limit; });
  add("cpuThrottled", [](const Point& at) { return at.throttled_cores; });
  add("memoryDemandMib", [](const Point& at) { return at.memory.demand / kMebibyte; });
  add("memoryPeakDemandMib", [](const Point& at) { return at.memory.peak_demand / kMebibyte; });
  add("memoryRequestMib", [](const Point& at) { return at.memory.request / kMebibyte; });
  add("memoryLimitMib", [](const Point& at) { return at.memory.limit / kMebibyte; });
  add("pods", [](const Point& at) { return at.pods; });
  add("oomKills", [](const Point& at) { return static_cast<double>(at.oom_kills); });
  add("evictions", [](const Point& at) { return static_cast<double>(at.evictions); });
  add("resizes", [](const Point& at) { return static_cast<double>(at.resizes); });
  return columns;
}

void AddPoint(const Point& term, Point& sum) {
  for (const auto field : {&Point::Amounts::demand, &Point::Amounts::peak_demand,
                           &Point::Amounts::request, &Point::Amounts::limit}) {
    sum.cpu.*field += term.cpu.*field;
    sum.memory.*field += term.memory.*field;
  }
  for (const auto field : {&Point::pods, &Point::throttled_cores}) sum.*field += term.*field;
  for (const auto field : {&Point::oom_kills, &Point::evictions, &Point::resizes})
    sum.*field += term.*field;
}

std::vector<Point> SumOfTimelines(const Outcome& outcome) {
  std::vector<Point> sum;
  for (const simulation::WorkloadOutcome& workload : outcome.workloads) {
    sum.resize(std::max(sum.size(), workload.timeline.size()));
    for (size_t i = 0; i < workload.timeline.size(); ++i) AddPoint(workload.timeline[i], sum[i]);
  }
  return sum;
}

Document TotalsDocument(const simulation::Totals& totals, const Prices& prices) {
  Document document = {{"cpuCoreHours", Hours(totals.cpu_core_hours)},
                       {"memoryGibHours", Hours(totals.memory_gib_hours)},
                       {"podHours", Hours(totals.pod_hours)},
                       {"oomKills", totals.oom_kills},
                       {"evictions", totals.evictions},
                       {"resizes", totals.resizes},
                       {"throttledShare", Rounded(totals.ThrottledShare(), 1e6)},
                       {"demandCoreHours", Hours(totals.demand_core_hours)},
                       {"throttledCoreHours", Hours(totals.throttled_core_hours)},
                       {"unservedCoreHours", Hours(totals.unserved_core_hours)},
                       {"contendedCoreHours", Hours(totals.contended_core_hours)},
                       {"pendingPodHours", Hours(totals.pending_pod_hours)},
                       {"memoryPressurePodHours", Hours(totals.memory_pressure_pod_hours)},
                       {"hoursAtCpuLimit", Hours(totals.hours_at_cpu_limit)},
                       {"hoursAtMemoryLimit", Hours(totals.hours_at_memory_limit)},
                       {"failedStarts", totals.failed_starts},
                       {"drains", totals.drains}};
  if (prices.AreGiven()) document["reservedCost"] = Money(ReservedCost(totals, prices));
  return document;
}

Document PolicyDocument(const SimulationReport& report, const Outcome& outcome) {
  Document document = TotalsDocument(outcome.totals, report.prices);
  if (report.prices.AreGiven()) document["cost"] = Money(NodeBill(report, outcome));
  document["workloadsWorseOff"] = WorseOffUnder(report, outcome).size();
  document["nodeHours"] = Hours(NodeHours(outcome));
  Document& pools = document["nodeHoursByPool"] = Document::object();
  for (size_t i = 0; i < outcome.node_hours.size(); ++i)
    pools[report.scenario.pools.at(i).name] = Hours(outcome.node_hours[i]);
  return document;
}

Document WorseOffDocument(const SimulationReport& report, const Outcome& outcome) {
  Document all = Document::array();
  for (const WorseOff& worse : WorseOffUnder(report, outcome)) {
    Document reasons = Document::array();
    for (const simulation::Harm& harm : worse.harms)
      reasons.push_back({{"reason", NameOf(harm.kind)}, {"message", harm.why}});
    all.push_back({{"workload", report.scenario.workloads.at(worse.workload).Name()},
                   {"reasons", std::move(reasons)}});
  }
  return all;
}

Document QuantitiesDocument(const QuantityMap& quantities) {
  Document document = Document::object();
  for (const auto& [name, quantity] : FromProto(quantities)) document[name] = quantity.ToString();
  return document;
}

// Pods of equal sizes are one entry.
Document FinalPodsDocument(const simulation::WorkloadOutcome& outcome) {
  std::map<std::string, std::pair<int64_t, Document>> groups;
  for (const auto& pod : outcome.final_pods) {
    Document containers = Document::object();
    for (const auto& [name, sizes] : pod) {
      containers[name] = {{"requests", QuantitiesDocument(sizes.requests())},
                          {"limits", QuantitiesDocument(sizes.limits())}};
    }
    auto& [count, sizes] = groups[ToJson(containers)];
    ++count;
    sizes = std::move(containers);
  }
  Document all = Document::array();
  for (const auto& [key, group] : groups)
    all.push_back({{"count", group.first}, {"containers", group.second}});
  return all;
}

Document CannotShowDocument(const SimulationReport& report) {
  return {{"caveats", WhatThePastCannotShow(report.scenario)},
          {"workloadsAtCpuLimit", WorkloadsAtLimit(report, Resource::kCpu)},
          {"workloadsAtMemoryLimit", WorkloadsAtLimit(report, Resource::kMemory)}};
}

}  // namespace

Document PeriodDocument(const SimulationReport& report) {
  const simulation::Scenario& scenario = report.scenario;
  return {{"start", FormatSeconds(scenario.start)},
          {"countedFrom", FormatSeconds(scenario.End() - CountedTime(scenario))},
          {"end", FormatSeconds(scenario.End())},
          {"stepSeconds", absl::ToInt64Seconds(scenario.step)},
          {"timelineIntervalSeconds", absl::ToInt64Seconds(report.unchanged.interval)}};
}

Document ClusterDocument(const SimulationReport& report) {
  Document document;
  for (const auto& [name, member] : kSimulatedPolicies) {
    const Outcome& outcome = report.*member;
    Document& columns = document["timelines"][name] = Columns(SumOfTimelines(outcome));
    AddColumn("nodes", outcome.nodes, columns);
  }
  return document;
}

Document WorkloadDocument(const SimulationReport& report, size_t workload,
                          const v1::SizingPolicy* vpa) {
  Document policies = ObjectWithRoom();
  Document timelines = ObjectWithRoom();
  for (const auto& [name, member] : kSimulatedPolicies) {
    const simulation::WorkloadOutcome& outcome = (report.*member).workloads.at(workload);
    Document& policy = policies[name] = TotalsDocument(outcome.totals, report.prices);
    policy["finalPods"] = FinalPodsDocument(outcome);
    policy["events"] = outcome.events;
    policy["warnings"] = outcome.warnings;
    policy["warningMessages"] = outcome.warning_messages;
    timelines[name] = Columns(outcome.timeline);
  }
  Document document = {{"name", report.scenario.workloads.at(workload).Name()},
                       {"updateMode", vpa == nullptr ? Document() : Document(ShowUpdateMode(vpa))},
                       {"policies", std::move(policies)}};
  document["timelines"] = std::move(timelines);
  return document;
}

Document SimulationAsDocument(const SimulationReport& report) {
  const Prices& prices = report.prices;
  Document document = ObjectWithRoom();
  document["answer"] = SimulationAnswer(report);
  document["period"] = PeriodDocument(report);
  document["mode"] = report.mode;
  if (prices.AreGiven()) {
    document["prices"] = {
        {"coreHour", prices.cpu}, {"gibHour", prices.memory}, {"currency", prices.currency}};
  }
  for (const auto& [name, member] : kSimulatedPolicies)
    document["policies"][name] = PolicyDocument(report, report.*member);
  document["worseOff"] = {{"vpa", WorseOffDocument(report, report.vpa)},
                          {"snug", WorseOffDocument(report, report.snug)}};
  document["seriesWithoutContainer"] = report.series_without_container;
  document["containersWithoutSeries"] = report.containers_without_series;
  document["notes"] = report.notes;
  document["pastCannotShow"] = CannotShowDocument(report);
  document["cluster"] = ClusterDocument(report);
  Document& workloads = document["workloads"] = Document::array();
  const std::vector<const v1::SizingPolicy*> vpas = VpasOfWorkloads(report.scenario);
  for (size_t i = 0; i < vpas.size(); ++i)
    workloads.push_back(WorkloadDocument(report, i, vpas[i]));
  return document;
}

}  // namespace snug::cli
