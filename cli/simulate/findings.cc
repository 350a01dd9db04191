#include "cli/simulate/findings.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <absl/strings/str_cat.h>

#include "libs/apis/vpa.h"

namespace snug::cli {

absl::Duration CountedTime(const simulation::Scenario& scenario) {
  return std::max(scenario.End() - scenario.start - scenario.warm_up, absl::ZeroDuration());
}

Amounts MeanReserved(const simulation::Totals& totals, const simulation::Scenario& scenario) {
  const double hours = absl::ToDoubleHours(CountedTime(scenario));
  if (hours == 0) return {};
  return Amounts{totals.cpu_core_hours, totals.memory_gib_hours * kGibibyte} / hours;
}

double NodeHours(const simulation::Outcome& outcome) {
  return std::accumulate(outcome.node_hours.begin(), outcome.node_hours.end(), 0.0);
}

double NodeBill(const SimulationReport& report, const simulation::Outcome& outcome) {
  double bill = 0;
  for (size_t i = 0; i < outcome.node_hours.size(); ++i) {
    const Amounts node = Amounts::Of(report.scenario.pools.at(i).node.allocatable());
    bill += outcome.node_hours[i] *
            ((node.cores * report.prices.cpu) + (node.bytes / kGibibyte * report.prices.memory));
  }
  return bill;
}

double ReservedCost(const simulation::Totals& totals, const Prices& prices) {
  return (totals.cpu_core_hours * prices.cpu) + (totals.memory_gib_hours * prices.memory);
}

std::vector<const v1::SizingPolicy*> VpasOfWorkloads(const simulation::Scenario& scenario) {
  std::map<std::string, const v1::SizingPolicy*> by_target;
  for (const v1::SizingPolicy& vpa : scenario.vpas) {
    by_target.emplace(
        absl::StrCat(vpa.meta().namespace_(), "/", vpa.target().kind(), "/", vpa.target().name()),
        &vpa);
  }
  std::vector<const v1::SizingPolicy*> vpas;
  vpas.reserve(scenario.workloads.size());
  for (const simulation::Workload& workload : scenario.workloads)
    vpas.push_back(by_target[workload.Name()]);
  return vpas;
}

std::string ShowUpdateMode(const v1::SizingPolicy* vpa) {
  return std::string(vpa == nullptr ? "-" : apis::VpaModeName(vpa->mode()));
}

std::vector<WorseOff> WorseOffUnder(const SimulationReport& report,
                                    const simulation::Outcome& outcome) {
  std::vector<WorseOff> all;
  for (size_t i = 0; i < outcome.workloads.size(); ++i) {
    std::vector<simulation::Harm> harms =
        HarmsOf(report.scenario.workloads.at(i), outcome.workloads[i].totals,
                report.unchanged.workloads.at(i).totals);
    if (!harms.empty()) all.push_back({i, std::move(harms)});
  }
  std::ranges::sort(all, {}, [](const WorseOff& each) {
    return std::pair(each.harms.front().kind, each.workload);
  });
  return all;
}

std::vector<WorkloadSaving> SavingsBySize(const SimulationReport& report) {
  const auto inverse = [](double total) { return total > 0 ? 1 / total : 1; };
  const Prices weights = report.prices.AreGiven()
                             ? report.prices
                             : Prices{.cpu = inverse(report.unchanged.totals.cpu_core_hours),
                                      .memory = inverse(report.unchanged.totals.memory_gib_hours)};
  std::vector<WorkloadSaving> savings;
  savings.reserve(report.snug.workloads.size());
  for (size_t i = 0; i < report.snug.workloads.size(); ++i) {
    savings.push_back({i, ReservedCost(report.unchanged.workloads.at(i).totals, weights) -
                              ReservedCost(report.snug.workloads[i].totals, weights)});
  }
  std::ranges::sort(savings, {}, [](const WorkloadSaving& each) {
    return std::pair(-each.worth, each.workload);
  });
  return savings;
}

std::vector<std::string> WorkloadsAtLimit(const SimulationReport& report, Resource resource) {
  std::vector<std::string> names;
  for (size_t i = 0; i < report.unchanged.workloads.size(); ++i) {
    const simulation::Totals& totals = report.unchanged.workloads[i].totals;
    // A container that is killed at once spends no time at its limit.
    const bool at_memory_limit = totals.hours_at_memory_limit > 0 || totals.oom_kills > 0;
    if (resource == Resource::kCpu ? totals.hours_at_cpu_limit > 0 : at_memory_limit)
      names.push_back(report.scenario.workloads.at(i).Name());
  }
  return names;
}

}  // namespace snug::cli
