#include "cli/report/report.h"

#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "cli/cluster/advice.h"
#include "libs/apis/vpa.h"
#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/pod_level.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/hpa_load.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/whole_pod.h"

namespace snug::cli {
namespace {

using planner::Reason;

// A resource without advice keeps its request.
std::optional<Amounts> AdvisedBy(const Policy& policy, const v1::Container& container) {
  std::optional<Amounts> advised;
  for (const Resource resource : kResources) {
    const auto target = policy ? AdvisedRequest(*policy, container, resource) : std::nullopt;
    if (!target) continue;
    advised = advised.value_or(Amounts::Of(container.resources().requests()));
    (*advised)[resource] = target->ToDouble();
  }
  return advised;
}

Sizes SizesOf(const v1::Pod& pod, const v1::Container& container, const Advice& advice,
              const Policy& policy, const ClusterSnapshot& snapshot) {
  Sizes sizes{.requested = Amounts::Of(container.resources().requests()),
              .advised = AdvisedBy(policy, container),
              .other = AdvisedBy(advice.other, container)};
  if (const v1::ContainerUsage* usage = snapshot.UsageOf(pod, container.name())) {
    sizes.used = Amounts{static_cast<double>(usage->cpu_millicores()) / 1000,
                         static_cast<double>(usage->memory_bytes())};
  }
  if (const v1::ContainerSummary* summary = advice.SummaryOf(container.name()))
    sizes.peak = Amounts::Of(summary->peak());
  return sizes;
}

Totals TotalsOf(const v1::Container& container, const Sizes& sizes,
                const std::optional<planner::CpuUnderHpa>& under_hpa,
                const planner::PlanInputs& inputs) {
  Totals totals{.requested = sizes.requested, .used = sizes.used, .advised = sizes.requested};
  if (!sizes.advised || container.activity() == v1::ACTIVITY_ASLEEP) return totals;
  for (const Resource resource : kResources) {
    const double spare = sizes.requested[resource] - (*sizes.advised)[resource];
    const planner::OtherOwner* owner = planner::OwnerOf(container, resource, inputs);
    totals.advised[resource] = (*sizes.advised)[resource];
    if (owner == nullptr) {
      (spare > 0 ? totals.freed : totals.lacking)[resource] = std::abs(spare);
    } else if (owner->is_hpa) {
      if (under_hpa && resource == Resource::kCpu) {
        const Quantity next =
            under_hpa->Next(SizeOf(container.resources(), resource).request.value_or(Quantity()));
        totals.freed.cores = std::max(sizes.requested.cores - next.ToDouble(), 0.0);
      }
      totals.held_by_hpa[resource] = std::max(spare - totals.freed[resource], 0.0);
    }
  }
  return totals;
}

constexpr std::array kKnownOrNot{&Sizes::used, &Sizes::peak, &Sizes::advised, &Sizes::other};

// Each figure over the pods for which it is known.
Sizes MeanOf(const std::vector<Sizes>& all) {
  Sizes mean;
  for (const Sizes& each : all) mean.requested += each.requested / static_cast<double>(all.size());
  for (const auto figure : kKnownOrNot) {
    const auto known = static_cast<double>(
        absl::c_count_if(all, [&](const Sizes& each) { return (each.*figure).has_value(); }));
    for (const Sizes& each : all) {
      if (const std::optional<Amounts>& value = each.*figure)
        Accumulate(mean.*figure, *value / known);
    }
  }
  return mean;
}

Sizes SumOf(const std::vector<std::pair<std::string, Sizes>>& containers) {
  Sizes sum;
  for (const auto& [name, sizes] : containers) {
    sum.requested += sizes.requested;
    for (const auto figure : kKnownOrNot) Accumulate(sum.*figure, sizes.*figure);
  }
  for (const auto figure : {&Sizes::advised, &Sizes::other}) {
    for (const auto& [name, sizes] : containers) {
      if (sum.*figure && !(sizes.*figure)) Accumulate(sum.*figure, sizes.requested);
    }
  }
  return sum;
}

void AddHold(WorkloadRow& row, absl::string_view reason, const std::string& detail) {
  if (absl::c_none_of(row.holds, [&](const Hold& each) { return each.detail == detail; }))
    row.holds.push_back({std::string(reason), detail});
}

using SizesByContainer = std::map<std::string, std::vector<Sizes>>;

void AddPod(const v1::Pod& pod, const std::vector<Sizes>& all, const planner::PlanInputs& inputs,
            SizesByContainer& by_container, WorkloadRow& row) {
  const auto under_hpa = planner::CpuUnderHpas(pod, inputs);
  const bool stays_guaranteed =
      QosClassOf(pod) == QosClass::kGuaranteed && !inputs.limit_settings.burstable;
  for (size_t i = 0; i < all.size(); ++i) {
    const v1::Container& container = pod.containers(static_cast<int>(i));
    if (!IsLongLived(container)) continue;
    by_container[container.name()].push_back(all[i]);
    Totals totals = TotalsOf(container, all[i], under_hpa[i], inputs);
    for (const Resource resource : kResources) {
      // Whatever the HPA's target, such a request would stay with its limit.
      if (stays_guaranteed && !planner::KeepsRatio(container, resource, inputs))
        totals.held_by_hpa[resource] = 0;
    }
    row.totals += totals;
    const std::optional<planner::CpuUnderHpa>& cpu = under_hpa[i];
    if (!cpu || totals.held_by_hpa.IsZero()) continue;
    AddHold(row, NameOf(Reason::kOwnedElsewhere),
            absl::StrCat(container.name(), ": cpu keeps ", cpu->hpa->name,
                         " under its target; an AverageValue target would free it"));
  }
}

// Pod-level resources stand in for those of the containers.
void AddWholePod(const v1::Pod& pod, const std::vector<Sizes>& all,
                 const planner::PlanInputs& inputs, SizesByContainer& by_container,
                 WorkloadRow& row) {
  const v1::Pod one = AsOneContainer(pod);
  const planner::PlanInputs for_one = planner::InputsForOneContainer(pod, inputs);
  Sizes whole{.requested = Amounts::Of(ToProto(TotalRequests(pod)))};
  for (const Sizes& each : all) {
    Accumulate(whole.used, each.used);
    Accumulate(whole.peak, each.peak);
  }
  for (const Resource resource : kResources) {
    const auto target = planner::TargetFor(*for_one.policy, one.containers(0), resource);
    if (!target) continue;
    whole.advised = whole.advised.value_or(whole.requested);
    (*whole.advised)[resource] = target->ToDouble();
  }
  AddPod(one, {whole}, for_one, by_container, row);
}

void AddFigures(const Workload& workload, const Advice& advice, const ClusterSnapshot& snapshot,
                WorkloadRow& row) {
  SizesByContainer by_container;
  for (const auto& pod : workload.pods) {
    const planner::PlanInputs inputs = snapshot.InputsFor(*pod, advice.if_on);
    std::vector<Sizes> all;
    for (const v1::Container& container : pod->containers())
      all.push_back(SizesOf(*pod, container, advice, inputs.policy, snapshot));
    (planner::IsSizedAsAWhole(*pod, inputs) ? AddWholePod : AddPod)(*pod, all, inputs, by_container,
                                                                    row);
  }
  if (workload.pods.empty()) {
    const v1::Pod pod = NewPodFrom(*workload.pod_template, advice.if_on, snapshot).pod;
    for (const v1::Container& container : pod.containers()) {
      if (IsLongLived(container))
        by_container[container.name()].push_back(
            SizesOf(pod, container, advice, advice.if_on, snapshot));
    }
  }
  for (const auto& [name, all] : by_container) row.containers.emplace_back(name, MeanOf(all));
  row.per_pod = SumOf(row.containers);
}

void AddHolds(const planner::Decision& decision, WorkloadRow& row) {
  for (const planner::Remark& remark : decision.remarks) {
    if (!IsChange(remark.reason) && remark.reason != Reason::kNearAdvice)
      AddHold(row, NameOf(remark.reason), remark.ToString());
  }
}

// What holds each pod back now, and what still would if the autoscaler were on.
void AddHolds(const Workload& workload, const Advice& advice, const ClusterSnapshot& snapshot,
              absl::Time now, WorkloadRow& row) {
  const v1::Pod* previous = nullptr;
  for (const auto& pod : workload.pods) {
    // Replicas mostly fare alike, and a plan may take a pass over the namespace.
    if (previous != nullptr && !Resizes(*previous, *pod) && !pod->meta().paused() &&
        previous->phase() == pod->phase() && !planner::IsResizing(*pod))
      continue;
    previous = pod.get();
    if (planner::HasSleeper(*pod))
      AddHold(row, NameOf(Reason::kFellAsleep), "a container is asleep");
    const planner::Decision decision =
        snapshot.Plan(*pod, snapshot.InputsFor(*pod, workload.policy), now);
    AddHolds(decision, row);
    if (snapshot.installation().dry_run && (decision.resizes || decision.evicts))
      AddHold(row, "DryRun", "Snug runs with --dry-run");
    planner::PlanInputs if_on = snapshot.InputsFor(*pod, advice.if_on);
    if_on.paused.clear();
    if (!advice.source.empty()) AddHolds(snapshot.Plan(*pod, if_on, now), row);
  }
}

}  // namespace

Totals& Totals::operator+=(const Totals& more) {
  workloads += more.workloads;
  pods += more.pods;
  Accumulate(used, more.used);
  for (const auto figure : {&Totals::requested, &Totals::advised, &Totals::freed, &Totals::lacking,
                            &Totals::held_by_hpa})
    this->*figure += more.*figure;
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

double Prices::PerMonth(const Amounts& amounts) const {
  constexpr double kHoursPerMonth = 730;
  return kHoursPerMonth * ((amounts.cores * cpu) + (amounts.bytes / kGibibyte * memory));
}

std::string Prices::Show(double money) const {
  return absl::StrFormat("%s%s%.2f", money <= -0.005 ? "-" : "", currency, std::abs(money));
}

void Report::Add(WorkloadRow row) {
  namespaces[row.ns] += row.totals;
  total += row.totals;
  workloads.push_back(std::move(row));
}

bool Report::HasOtherAdvice() const {
  return absl::c_any_of(workloads,
                        [](const WorkloadRow& row) { return !row.other_source.empty(); });
}

WorkloadRow RowFor(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now) {
  const Advice advice = AdviceOn(workload, snapshot);
  WorkloadRow row;
  row.ns = workload.ns;
  row.workload = workload.name();
  if (workload.policy) {
    row.autoscaler = workload.policy->meta().name();
    row.mode = std::string(apis::VpaModeName(workload.policy->mode()));
  }
  row.advice_source = advice.source;
  if (advice.other) row.other_source = NameOfPolicy(*advice.other);
  row.history_hours = advice.Hours();
  row.thin = advice.IsThin();
  row.totals.workloads = 1;
  row.totals.pods = workload.pods.size();
  AddFigures(workload, advice, snapshot, row);

  if (workload.policy && advice.source.empty())
    AddHold(row, NameOf(Reason::kNoAdvice), row.autoscaler + " has no advice yet");
  // Between its runs, a CronJob has no pod whose plan would say so.
  if (row.thin && workload.pods.empty())
    AddHold(row, NameOf(Reason::kLowConfidence), "the advice rests on little history");
  const Totals& totals = row.totals;
  if (advice.source.empty() || totals.advised.cores != totals.requested.cores ||
      totals.advised.bytes != totals.requested.bytes || !totals.freed.IsZero())
    AddHolds(workload, advice, snapshot, now, row);
  return row;
}

std::string ShowHistory(const std::optional<int64_t>& hours) {
  constexpr int64_t kDay = 24;
  if (!hours) return "-";
  return *hours < 2 * kDay ? absl::StrCat(*hours, "h") : absl::StrCat(*hours / kDay, "d");
}

}  // namespace snug::cli
