#include <absl/algorithm/container.h>

#include "cli/cluster/advice.h"
#include "cli/report/report.h"
#include "libs/apis/vpa.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/pod_level.h"
#include "libs/planner/starvation.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/whole_pod.h"
#include "libs/savings/foresight.h"
#include "libs/savings/in_force.h"

namespace snug::cli {
namespace {

using planner::Reason;

// A resource without advice keeps its request.
std::optional<Amounts> AdvisedBy(const Policy& policy, const v1::Container& container) {
  std::optional<Amounts> advised;
  for (const Resource resource : kResources) {
    const auto target =
        policy ? savings::AdvisedRequest(*policy, container, resource) : std::nullopt;
    if (!target) continue;
    advised = advised.value_or(Amounts::Of(container.resources().requests()));
    (*advised)[resource] = target->ToDouble();
  }
  return advised;
}

Sizes SizesOf(const v1::Pod& pod, const v1::Container& container, const Advice& advice,
              const Policy& policy, const ClusterSnapshot& snapshot) {
  Sizes sizes{.requested = Amounts::Of(container.resources().requests()),
              .limits = Amounts::Of(container.resources().limits()),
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
                const planner::PlanInputs& inputs) {
  Totals totals{.requested = sizes.requested, .used = sizes.used, .advised = sizes.requested};
  if (!sizes.advised || container.activity() == v1::ACTIVITY_ASLEEP) return totals;
  totals.advised = *sizes.advised;
  for (const Resource resource : kResources) {
    if (planner::OwnerOf(container, resource, inputs) == nullptr)
      totals.lacking[resource] =
          std::max(totals.advised[resource] - sizes.requested[resource], 0.0);
  }
  return totals;
}

constexpr std::array kKnownOrNot{&Sizes::used, &Sizes::peak, &Sizes::advised, &Sizes::other};

// Each figure over the pods for which it is known.
Sizes MeanOf(const std::vector<Sizes>& all) {
  Sizes mean;
  for (const Sizes& each : all) {
    mean.requested += each.requested / static_cast<double>(all.size());
    mean.limits += each.limits / static_cast<double>(all.size());
  }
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
    sum.limits += sizes.limits;
    for (const auto figure : kKnownOrNot) Accumulate(sum.*figure, sizes.*figure);
  }
  for (const Resource resource : kResources) {
    if (absl::c_any_of(containers,
                       [&](const auto& each) { return each.second.limits[resource] == 0; }))
      sum.limits[resource] = 0;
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
  for (size_t i = 0; i < all.size(); ++i) {
    const v1::Container& container = pod.containers(static_cast<int>(i));
    if (!IsLongLived(container)) continue;
    by_container[container.name()].push_back(all[i]);
    row.totals += TotalsOf(container, all[i], inputs);
  }
}

// Pod-level resources stand in for those of the containers.
void AddWholePod(const v1::Pod& pod, const std::vector<Sizes>& all,
                 const planner::PlanInputs& inputs, SizesByContainer& by_container,
                 WorkloadRow& row) {
  const v1::Pod one = AsOneContainer(pod);
  const planner::PlanInputs for_one = planner::InputsForOneContainer(pod, inputs);
  Sizes whole{.requested = Amounts::Of(ToProto(TotalRequests(pod))),
              .limits = Amounts::Of(pod.pod_resources().limits())};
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

void AddSizes(const Workload& workload, const Advice& advice, const ClusterSnapshot& snapshot,
              WorkloadRow& row) {
  SizesByContainer by_container;
  apis::SizeSums sums;
  for (const auto& as_asked : workload.pods) {
    const v1::Pod pod = savings::InForce(*as_asked);
    const planner::PlanInputs inputs = snapshot.InputsFor(pod, advice.if_on);
    std::vector<Sizes> all;
    for (const v1::Container& container : pod.containers())
      all.push_back(SizesOf(pod, container, advice, inputs.policy, snapshot));
    (planner::IsSizedAsAWhole(pod, inputs) ? AddWholePod : AddPod)(pod, all, inputs, by_container,
                                                                   row);
    if (pod.phase() == v1::POD_PHASE_RUNNING) savings::AddPod(pod, sums);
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
  row.totals.realised = Amounts::Of(sums.templates) - Amounts::Of(sums.requests);
}

// What the planner makes of one pod: now, and in the end.
struct Fate {
  planner::Remarks holds;
  bool is_changed = false;
  // Whether that takes a permit, and so a pass over the workload.
  bool is_disrupted = false;
  std::optional<planner::Remark> starved;
  savings::Outlook outlook;
};

Fate FateOf(const v1::Pod& pod, const Workload& workload, const Advice& advice,
            const ClusterSnapshot& snapshot, absl::Time now) {
  const planner::PlanInputs inputs = snapshot.InputsFor(pod, workload.policy);
  const planner::Decision present = snapshot.Plan(pod, inputs, now);
  Fate fate{.holds = present.remarks,
            .is_changed = present.ChangesSize(),
            .is_disrupted = savings::TookAPermit(present),
            .starved = WhyStarved(pod, present, inputs)};
  if (advice.source.empty()) return fate;
  planner::PlanInputs if_on = snapshot.InputsFor(pod, advice.if_on);
  if_on.ignore_waits = true;
  planner::Decision eventual = snapshot.Plan(pod, if_on, now);
  fate.is_disrupted |= savings::TookAPermit(eventual);
  fate.outlook = savings::OutlookOf(pod, if_on, eventual, now);
  if (HasOptedOut(workload, snapshot)) savings::HoldForOptingOut(fate.outlook);
  // What would still hold it after a pause is worth knowing too.
  if (!std::exchange(if_on.paused, "").empty()) eventual = snapshot.Plan(pod, if_on, now);
  absl::c_move(eventual.remarks, std::back_inserter(fate.holds));
  return fate;
}

void AddFate(const v1::Pod& pod, const Fate& fate, WorkloadRow& row) {
  Totals& totals = row.totals;
  if (planner::HasSleeper(pod)) AddHold(row, NameOf(Reason::kFellAsleep), "a container is asleep");
  for (const planner::Remark& remark : fate.holds) {
    if (!IsChange(remark.reason) && remark.reason != Reason::kNearAdvice)
      AddHold(row, NameOf(remark.reason), remark.ToString());
  }
  if (const std::optional<planner::Remark>& why = fate.starved) {
    row.starved.push_back({pod.meta().name(), {std::string(NameOf(why->reason)), why->ToString()}});
    ++totals.starved_pods;
  }
  totals.freed += Amounts::Of(fate.outlook.freed);
  totals.growth += Amounts::Of(fate.outlook.growth);
  for (const savings::Held& held : fate.outlook.held) {
    const std::string& reason = held.reason;
    totals.held[reason][held.resource] += held.amount;
    if (held.by_hpa) totals.held_by_hpa[held.resource] += held.amount;
    if (reason != NameOf(Reason::kNearAdvice) &&
        absl::c_none_of(row.holds, [&](const Hold& each) { return each.reason == reason; }))
      AddHold(row, reason, held.detail);
  }
}

void AddFates(const Workload& workload, const Advice& advice, const ClusterSnapshot& snapshot,
              absl::Time now, WorkloadRow& row) {
  const v1::Pod* previous = nullptr;
  Fate fate;
  for (const auto& pod : workload.pods) {
    // Replicas mostly fare alike, and each of these plans would take a pass over all of them.
    if (!fate.is_disrupted || fate.starved || !savings::FaresLike(*previous, *pod))
      fate = FateOf(*pod, workload, advice, snapshot, now);
    previous = pod.get();
    AddFate(*pod, fate, row);
    if (!row.has_opted_out && !advice.source.empty())
      row.promises[pod->meta().name()] = {advice.if_on, fate.outlook.Net()};
    if (snapshot.installation().dry_run && fate.is_changed)
      AddHold(row, "DryRun", "Snug runs with --dry-run");
  }
}

}  // namespace

WorkloadRow RowFor(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now) {
  const Advice advice = AdviceOn(workload, snapshot);
  WorkloadRow row;
  row.ns = workload.ns;
  row.workload = workload.name();
  if (workload.policy) {
    row.autoscaler = workload.policy->meta().name();
    row.mode = std::string(apis::VpaModeName(workload.policy->mode()));
  }
  row.has_opted_out = HasOptedOut(workload, snapshot);
  row.advice_source = advice.source;
  if (advice.other) row.other_source = NameOfPolicy(*advice.other);
  row.history_hours = advice.Hours();
  row.thin = advice.IsThin();
  row.totals.workloads = 1;
  row.totals.pods = workload.pods.size();
  AddSizes(workload, advice, snapshot, row);

  if (workload.policy && advice.source.empty())
    AddHold(row, NameOf(Reason::kNoAdvice), row.autoscaler + " has no advice yet");
  // Between its runs, a CronJob has no pod whose plan would say so.
  if (row.thin && workload.pods.empty())
    AddHold(row, NameOf(Reason::kLowConfidence), "the advice rests on little history");
  const size_t general = row.holds.size();
  AddFates(workload, advice, snapshot, now, row);
  // Nothing holds pods that are at their advice.
  if (!advice.source.empty() && (row.totals.advised - row.totals.requested).IsZero() &&
      row.totals.freed.IsZero() && row.starved.empty())
    row.holds.resize(general);
  return row;
}

}  // namespace snug::cli
