#include "cli/report/report.h"

#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

namespace snug::cli {

Totals& Totals::operator+=(const Totals& more) {
  workloads += more.workloads;
  pods += more.pods;
  starved_pods += more.starved_pods;
  Accumulate(used, more.used);
  for (const auto figure :
       {&Totals::requested, &Totals::advised, &Totals::freed, &Totals::growth, &Totals::lacking,
        &Totals::realised, &Totals::realised_hours, &Totals::held_by_hpa})
    this->*figure += more.*figure;
  for (const auto& [reason, amounts] : more.held) held[reason] += amounts;
  return *this;
}

std::string WorkloadRow::Reasons() const {
  std::vector<std::string> reasons;
  for (const Hold& hold : holds) {
    if (!absl::c_linear_search(reasons, hold.reason)) reasons.push_back(hold.reason);
  }
  return absl::StrJoin(reasons, ",");
}

std::string WorkloadRow::Details() const {
  return absl::StrJoin(holds, "; ",
                       [](std::string* out, const Hold& hold) { *out += hold.detail; });
}

std::map<std::string, std::vector<const StarvedPod*>> WorkloadRow::StarvedByCause() const {
  std::map<std::string, std::vector<const StarvedPod*>> by_cause;
  for (const StarvedPod& pod : starved) by_cause[pod.cause.reason].push_back(&pod);
  return by_cause;
}

double Prices::PerMonth(const Amounts& amounts) const {
  constexpr double kHoursPerMonth = 730;
  return kHoursPerMonth * OfHours(amounts);
}

double Prices::OfHours(const Amounts& hours) const {
  return (hours.cores * cpu) + (hours.bytes / kGibibyte * memory);
}

std::string Prices::Show(double money) const {
  return absl::StrFormat("%s%s%.2f", money <= -0.005 ? "-" : "", currency, std::abs(money));
}

void Report::Add(WorkloadRow row) {
  namespaces[row.ns] += row.totals;
  if (!group_by.empty()) groups[row.group] += row.totals;
  total += row.totals;
  workloads.push_back(std::move(row));
}

bool Report::HasOtherAdvice() const {
  return absl::c_any_of(workloads,
                        [](const WorkloadRow& row) { return !row.other_source.empty(); });
}

std::string StepToRelease(const std::string& reason) {
  static const std::map<std::string, std::string> kSteps{
      {"BadAnnotation", "Mend the annotation that `kubectl snug explain` names"},
      {"CannotEvict", "Add a replica or lift what forbids the eviction, or roll the workload"},
      {"CannotResize", "Roll the workload, or use the mode auto"},
      {"Frozen", "Wait for the freeze to end, or run `kubectl snug unfreeze`"},
      {"Infeasible", "Roll the workload, or use the mode auto"},
      {"InitContainer", "Lower the request of the init container, which Snug does not size"},
      {"LimitRange", "Loosen the namespace's LimitRange"},
      {"LowConfidence", "Wait for a working day of history, or import it from Prometheus"},
      {"MemoryInUse", "Wait for the pods' memory use to fall, or roll the workload"},
      {"NearAdvice", "None: a resize this small is not worth making"},
      {"NotRunning", "Find out why the pods do not run"},
      {"OnTrial", "Wait for the trial to end"},
      {"OptedOut", "Remove the label snug.dev/mode=off"},
      {"OutsideWindow",
       "Set snug.dev/shrink-window and restart-window to hours that come, and that overlap"},
      {"OwnLimit",
       "Set snug.dev/qos=burstable and roll the workload, or snug.dev/limits=proportional"},
      {"OwnScheduler", "Roll the workload, as its pods are sized only at creation"},
      {"OwnedElsewhere", "Give the HPA an AverageValue target, which `kubectl snug diff` prints"},
      {"Paused", "Run `kubectl snug resume`"},
      {"QosClass", "Roll the workload, as only a new pod can change its QoS class"},
      {"Rescued", "Wait: a request that was raised after an OOM kill falls again later"},
      {"ShrinkingStopped", "Wait for the stop to end; `kubectl snug status` says when"},
      {"SizedForPeak", "Remove snug.dev/shrink-window, so that requests may follow the day"},
      {"Undone", "Wait: a shrink that did harm is tried again later"},
      {"UndoneByOwner",
       "Put the sizes into the operator's object; `kubectl snug diff -o helm` prints them"},
      {"UpdateMode", "None: a Job's pod is sized at creation, so its next run is"},
      {"WholeCPUs",
       "Give the template a fraction of a CPU, or set snug.dev/qos=burstable and roll the "
       "workload"},
      {"WouldRestart",
       "Add a replica, drop the resizePolicy RestartContainer, or roll the workload"}};
  const auto step = kSteps.find(reason);
  return step == kSteps.end() ? "See what `kubectl snug explain` says of the workload"
                              : step->second;
}

std::string ShowShares(const savings::NodePool& pool) {
  return absl::StrFormat("%.0f%% cpu, %.0f%% memory",
                         100 * pool.requested.cores / pool.allocatable.cores,
                         100 * pool.requested.bytes / pool.allocatable.bytes);
}

std::string ShowHistory(const std::optional<int64_t>& hours) {
  constexpr int64_t kDay = 24;
  if (!hours) return "-";
  return *hours < 2 * kDay ? absl::StrCat(*hours, "h") : absl::StrCat(*hours / kDay, "d");
}

}  // namespace snug::cli
