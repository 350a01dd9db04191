#include "cli/simulate/wording.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

namespace snug::cli {
namespace {

using simulation::Outcome;

// A share below this would print as 0.0%.
constexpr double kLeastChange = 0.0005;

std::string Tenths(double value) {
  return std::string(absl::StripSuffix(absl::StrFormat("%.1f", value), ".0"));
}

// What is not zero never looks as if it were.
std::string ShowHours(double hours) {
  if (hours > 0 && hours < 0.05) return "<0.1";
  return hours < 1000 ? Tenths(hours) : absl::StrFormat("%.0f", hours);
}

std::string ShowShare(double share) {
  if (share == 0) return "0%";
  return share < 0.00005 ? "<0.01%" : absl::StrFormat("%.2f%%", 100 * share);
}

// The size of a change. It has a decimal where a whole number would claim all or nothing.
std::string Percent(double before, double after) {
  const double percent = 100 * std::abs(after - before) / before;
  const bool fine = percent < 1 || (percent > 99 && percent < 100);
  return Tenths(fine ? percent : std::round(percent)) + "%";
}

bool IsSame(double before, double after) {
  return std::abs(after - before) <= before * kLeastChange;
}

std::string ShowSpan(absl::Duration span) {
  const auto in = [&](absl::Duration unit, const char* noun) {
    const std::string number = Tenths(absl::FDivDuration(span, unit));
    return absl::StrCat(number, " ", noun, number == "1" ? "" : "s");
  };
  if (span >= absl::Hours(48)) return in(absl::Hours(24), "day");
  return span >= absl::Hours(1) ? in(absl::Hours(1), "hour") : in(absl::Minutes(1), "minute");
}

std::string ReservedPhrase(double before, double after, const char* what, const char* unit) {
  if (IsSame(before, after)) return absl::StrCat("the same amount of ", what);
  if (before == 0)
    return absl::StrCat(ShowHours(after), " ", unit, " of ", what, " instead of none");
  return absl::StrCat(Percent(before, after), after < before ? " less " : " more ", what);
}

std::string NodesPhrase(double before, double after) {
  if (IsSame(before, after)) return "the same number of node-hours";
  if (before == 0) return ShowHours(after) + " node-hours instead of none";
  return absl::StrCat(Percent(before, after), after < before ? " fewer" : " more", " node-hours");
}

std::string BillPhrase(const SimulationReport& report) {
  const double saved = NodeBill(report, report.unchanged) - NodeBill(report, report.snug);
  if (std::abs(saved) < 0.005) return "cost the same";
  const std::string money = report.prices.Show(std::abs(saved));
  return saved > 0 ? "saved " + money : absl::StrCat("cost ", money, " more");
}

// Builds the table of policies from functions of an outcome.
class PolicyRows {
 public:
  using Measure = std::function<double(const Outcome&)>;
  using Format = std::function<std::string(double)>;

  explicit PolicyRows(const SimulationReport& report) : report_(&report) {}

  void Add(const std::string& title, const Measure& measure, const Format& format = ShowHours) {
    table_.push_back({title});
    for (const SimulatedPolicy& policy : kSimulatedPolicies)
      table_.back().emplace_back(format(measure(report_->*policy.outcome)));
  }
  void AddUnlessZero(const std::string& title, const Measure& measure,
                     const Format& format = ShowHours) {
    if (measure(report_->unchanged) > 0 || measure(report_->vpa) > 0 || measure(report_->snug) > 0)
      Add(title, measure, format);
  }
  const Table& table() const { return table_; }

 private:
  const SimulationReport* report_;
  Table table_ = {{"", "UNCHANGED", "VPA", "SNUG"}};
};

template <typename Number>
PolicyRows::Measure Total(Number simulation::Totals::* field) {
  return [field](const Outcome& outcome) { return static_cast<double>(outcome.totals.*field); };
}

PolicyRows::Measure ShareOfDemand(double simulation::Totals::* field) {
  return [field](const Outcome& outcome) {
    return outcome.totals.ShareOfDemand(outcome.totals.*field);
  };
}

void AddCapacityRows(const SimulationReport& report, PolicyRows& rows) {
  rows.Add("Reserved CPU (core-hours)", Total(&simulation::Totals::cpu_core_hours));
  rows.Add("Reserved memory (GiB-hours)", Total(&simulation::Totals::memory_gib_hours));
  rows.Add("Pod-hours", Total(&simulation::Totals::pod_hours));
  rows.Add("Node-hours", NodeHours);
  for (size_t i = 0; i < report.scenario.pools.size(); ++i) {
    rows.Add("  in pool " + report.scenario.pools[i].name,
             [i](const Outcome& outcome) { return outcome.node_hours.at(i); });
  }
}

void AddHarmRows(PolicyRows& rows) {
  using simulation::Totals;
  rows.Add("OOM kills", Total(&Totals::oom_kills));
  rows.AddUnlessZero("Failed starts", Total(&Totals::failed_starts));
  rows.Add("CPU demand throttled", ShareOfDemand(&Totals::throttled_core_hours), ShowShare);
  rows.AddUnlessZero("CPU demand with no pod ready", ShareOfDemand(&Totals::unserved_core_hours),
                     ShowShare);
  rows.AddUnlessZero("CPU demand waiting on a busy node",
                     ShareOfDemand(&Totals::contended_core_hours), ShowShare);
  rows.AddUnlessZero("Pod-hours Pending or refused", Total(&Totals::pending_pod_hours));
  rows.AddUnlessZero("Pod-hours under memory pressure", Total(&Totals::memory_pressure_pod_hours));
  rows.Add("Evictions", Total(&Totals::evictions));
  rows.Add("Resizes", Total(&Totals::resizes));
  rows.AddUnlessZero("Pods moved by node drains", Total(&Totals::drains));
}

void AddCostRows(const SimulationReport& report, PolicyRows& rows) {
  const auto money = [&](double amount) { return report.prices.Show(amount); };
  rows.Add("Cost of the nodes", [&](const Outcome& each) { return NodeBill(report, each); }, money);
  rows.Add(
      "Cost of what was reserved",
      [&](const Outcome& each) { return ReservedCost(each.totals, report.prices); }, money);
}

std::vector<NameList> WithoutEmpty(std::vector<NameList> lists) {
  std::erase_if(lists, [](const NameList& list) { return list.names.empty(); });
  return lists;
}

}  // namespace

std::string SimulationAnswer(const SimulationReport& report) {
  const absl::Duration counted = CountedTime(report.scenario);
  if (counted == absl::ZeroDuration()) {
    return absl::StrCat("Nothing was counted, because the usage ends within the warm-up of ",
                        ShowSpan(report.scenario.warm_up), ".");
  }
  const simulation::Totals& before = report.unchanged.totals;
  const simulation::Totals& after = report.snug.totals;
  const bool priced = report.prices.AreGiven();
  const size_t worse = WorseOffUnder(report, report.snug).size();
  return absl::StrFormat(
      "Over the %s counted, Snug would have reserved %s and %s%s used %s%s, and %s would have been "
      "worse off.",
      ShowSpan(counted),
      ReservedPhrase(before.cpu_core_hours, after.cpu_core_hours, "CPU", "core-hours"),
      ReservedPhrase(before.memory_gib_hours, after.memory_gib_hours, "memory", "GiB-hours"),
      priced ? "," : " and", NodesPhrase(NodeHours(report.unchanged), NodeHours(report.snug)),
      priced ? " and " + BillPhrase(report) : "",
      worse == 0 ? "no workload" : Count(worse, "workload"));
}

std::string SimulationSetting(const SimulationReport& report) {
  const simulation::Scenario& scenario = report.scenario;
  const auto show = [](absl::Time time) {
    return absl::FormatTime("%Y-%m-%d %H:%M", time, absl::UTCTimeZone());
  };
  return absl::StrFormat(
      "The simulation ran %s from %s to %s UTC, and does not count a warm-up of %s. A workload "
      "without an autoscaler was enrolled in the mode %s.",
      Count(scenario.workloads.size(), "workload"), show(scenario.start), show(scenario.End()),
      ShowSpan(scenario.warm_up), report.mode);
}

std::string WhyWorseOff(const SimulationReport& report, const WorseOff& worse) {
  const std::string why = absl::StrJoin(
      worse.harms, "; ", [](std::string* out, const auto& harm) { *out += harm.why; });
  const auto& warnings = report.snug.workloads.at(worse.workload).warnings;
  if (warnings.empty()) return why + ".";
  const auto counted = [](std::string* out, const auto& warning) {
    absl::StrAppend(out, warning.first, " (", Count(static_cast<size_t>(warning.second), "time"),
                    ")");
  };
  return absl::StrCat(why, ". Snug warned of ", absl::StrJoin(warnings, ", ", counted), ".");
}

Table PolicyTable(const SimulationReport& report) {
  PolicyRows rows(report);
  AddCapacityRows(report, rows);
  AddHarmRows(rows);
  rows.Add("Workloads worse off", [&](const Outcome& outcome) {
    return static_cast<double>(WorseOffUnder(report, outcome).size());
  });
  if (report.prices.AreGiven()) AddCostRows(report, rows);
  return rows.table();
}

std::string ShowChange(double before, double after) {
  if (IsSame(before, after)) return "0%";
  if (before == 0) return "from 0";
  return (after < before ? "-" : "+") + Percent(before, after);
}

std::vector<NameList> UnmatchedLists(const SimulationReport& report) {
  return WithoutEmpty({{"These series match no container, so their demand was not simulated:",
                        report.series_without_container},
                       {"These containers have no series, so their usage is unknown:",
                        report.containers_without_series}});
}

std::vector<NameList> WarningLists(const SimulationReport& report) {
  std::multimap<int64_t, std::string, std::greater<>> by_count;
  for (size_t i = 0; i < report.snug.workloads.size(); ++i) {
    const simulation::WorkloadOutcome& outcome = report.snug.workloads[i];
    const auto most = std::ranges::max_element(outcome.warning_messages, {}, [&](const auto& each) {
      return outcome.warnings.at(each.first);
    });
    if (most == outcome.warning_messages.end()) continue;
    by_count.emplace(outcome.warnings.at(most->first),
                     absl::StrCat(report.scenario.workloads.at(i).Name(), ": ", most->first, ": ",
                                  most->second));
  }
  NameList list{"Snug would have warned most often of this, for each workload:"};
  for (auto& [count, line] : by_count) list.names.push_back(std::move(line));
  return WithoutEmpty({std::move(list)});
}

std::vector<NameList> HiddenDemandLists(const SimulationReport& report) {
  const auto list = [&](Resource resource, const char* what) {
    return NameList{absl::StrCat("These workloads reached their ", what,
                                 " limit, so their true demand may have been higher:"),
                    WorkloadsAtLimit(report, resource)};
  };
  return WithoutEmpty({list(Resource::kCpu, "CPU"), list(Resource::kMemory, "memory")});
}

std::vector<std::string> WhatThePastCannotShow(const simulation::Scenario& scenario) {
  return {
      "Memory is replayed as recorded, although heaps, caches and leaks depend on the limit or "
      "on the time since a restart.",
      absl::StrCat("A burst shorter than the step of ", ShowSpan(scenario.step),
                   " is not seen, nor is the throttling or the kill that it may cause."),
      "The CPU that a container needs to start is unknown, so a lower limit may slow its start.",
      "Demand that a limit held back was never recorded."};
}

}  // namespace snug::cli
