#include "tools/worlds/generator.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/pod_totals.h"
#include "tools/worlds/operators.h"
#include "tools/worlds/workloads.h"

namespace snug::worlds {
namespace {

using simulation::Scenario;
using simulation::Workload;

constexpr int64_t kStepsPerDay = 288;
constexpr int64_t kGi = int64_t{1} << 30;
// A Monday.
constexpr absl::Time kStart = absl::FromUnixSeconds(1'772'409'600);

QuantityMap Amounts(int64_t millicores, int64_t bytes) {
  return ToProto({{"cpu", FromAmount(Resource::kCpu, millicores)},
                  {"memory", FromAmount(Resource::kMemory, bytes)}});
}

Quantity Times(Resource resource, const ResourceList& list, double factor) {
  const auto amount = static_cast<double>(ToAmount(resource, FindOrZero(list, NameOf(resource))));
  return FromAmount(resource, static_cast<int64_t>(std::ceil(amount * factor)));
}

void AddNamespace(Scenario& scenario) {
  scenario.namespaces.emplace_back().mutable_meta()->set_name(
      absl::StrCat("team", scenario.namespaces.size()));
}

simulation::Pool& AddPool(int64_t cores, Scenario& scenario) {
  simulation::Pool& pool = scenario.pools.emplace_back();
  pool.name = absl::StrCat("cpu", cores);
  *pool.node.mutable_allocatable() = Amounts(cores * 1000, cores * 4 * kGi);
  return pool;
}

// What the namespace's pods hold when each workload has all the pods that it may have.
v1::Requirements MostHeldIn(const std::string& ns, const Scenario& scenario) {
  planner::LimitRanges ranges;
  for (const v1::LimitRange& range : scenario.limit_ranges)
    ranges.push_back(std::make_shared<v1::LimitRange>(range));
  ResourceList requests;
  ResourceList limits;
  for (const Workload& workload : scenario.workloads) {
    const std::string& own = workload.object.meta().namespace_();
    if (!ns.empty() && own != ns) continue;
    planner::LimitRanges own_ranges = ranges;
    std::erase_if(own_ranges, [&](const auto& range) { return range->meta().namespace_() != own; });
    const v1::Pod pod = planner::AsCreated(workload.pod_template, own_ranges);
    int64_t pods = workload.hpa ? workload.hpa->max_replicas : workload.object.replicas();
    for (; pods > 0; --pods) {
      AddTo(requests, TotalRequests(pod));
      AddTo(limits, TotalLimits(pod));
    }
  }
  v1::Requirements held;
  *held.mutable_requests() = ToProto(requests);
  *held.mutable_limits() = ToProto(limits);
  return held;
}

// It gives every container all four sizes, which a quota then may count.
void AddLimitRange(const std::string& ns, Dice& dice, Scenario& scenario) {
  v1::LimitRange& range = scenario.limit_ranges.emplace_back();
  range.mutable_meta()->set_namespace_(ns);
  range.mutable_meta()->set_name("range");
  v1::LimitRangeItem& item = *range.add_per_container();
  *item.mutable_defaults()->mutable_requests() = Amounts(100, kGi / 8);
  *item.mutable_defaults()->mutable_limits() = Amounts(2500, 10 * kGi);
  const v1::LimitRangeItem only_defaults = item;
  if (dice.Chance(0.5)) *item.mutable_min() = Amounts(10, kGi / 64);
  if (dice.Chance(0.5))
    *item.mutable_max() = Amounts(dice.Whole(4, 10) * 1000, dice.Whole(12, 40) * kGi);
  if (dice.Chance(0.3))
    *item.mutable_max_limit_request_ratio() = Amounts(dice.Whole(4, 50) * 1000, dice.Whole(4, 50));
  // Nobody runs a template that the range refuses.
  const planner::LimitRanges ranges{std::make_shared<v1::LimitRange>(range)};
  for (const Workload& workload : scenario.workloads) {
    if (workload.object.meta().namespace_() == ns &&
        planner::FindViolation(planner::AsCreated(workload.pod_template, ranges), ranges))
      item = only_defaults;
  }
}

void AddQuota(const std::string& ns, Dice& dice, Scenario& scenario) {
  const v1::Requirements held = MostHeldIn(ns, scenario);
  v1::ResourceQuota& quota = scenario.resource_quotas.emplace_back();
  quota.mutable_meta()->set_namespace_(ns);
  quota.mutable_meta()->set_name("quota");
  const bool on_limits = dice.Chance(0.5);
  for (const Resource resource : kResources) {
    const double slack = dice.Scale(1, 2);
    SetSize(*quota.mutable_hard(), resource,
            {.request = Times(resource, FromProto(held.requests()), slack),
             .limit = on_limits ? std::optional(Times(resource, FromProto(held.limits()), slack))
                                : std::nullopt});
  }
}

// Small nodes are soon full. A pool that cannot grow has little more than the templates can need.
void AddPools(Dice& dice, Scenario& scenario) {
  const int64_t cores = dice.Chance(0.6) ? 4 : 16;
  simulation::Pool& pool = AddPool(cores, scenario);
  if (dice.Chance(0.25)) {
    const ResourceList held = FromProto(MostHeldIn("", scenario).requests());
    const double need = std::max(FindOrZero(held, "cpu").ToDouble(),
                                 FindOrZero(held, "memory").ToDouble() / (4 * kGi));
    pool.min_nodes = pool.max_nodes =
        1 + static_cast<int64_t>(need * dice.Between(1.1, 1.6) / static_cast<double>(cores));
  } else if (dice.Chance(0.3)) {
    AddPool(8, scenario);
  }
  if (dice.Chance(0.3)) scenario.scale_down_utilization = 0.9;
}

// As in a recording, which cannot show more.
void CutOffAtMemoryLimits(Workload& workload) {
  for (const v1::Container& container : workload.pod_template.containers()) {
    const std::optional<Quantity> limit = SizeOf(container.resources(), Resource::kMemory).limit;
    if (!limit) continue;
    for (double& bytes : workload.demand.at(container.name()).bytes)
      bytes = std::min(bytes, limit->ToDouble());
  }
}

void AddOutage(Dice& dice, Scenario& scenario) {
  simulation::Outage& outage = scenario.outages.emplace_back();
  outage.of = static_cast<simulation::Outage::Of>(dice.Whole(0, 2));
  const absl::Duration length = absl::Minutes(dice.Scale(1, 360));
  outage.from =
      scenario.start + (scenario.End() - scenario.start - kCalmEnd - length) * dice.Between(0, 1);
  outage.until = outage.from + length;
}

}  // namespace

Scenario MakeWorld(uint64_t seed) {
  Dice dice(seed);
  // A few last long enough for evidence to age out.
  Scenario scenario{.start = kStart,
                    .steps = dice.Chance(0.02) ? 11 * kStepsPerDay : 5 * kStepsPerDay / 2};
  // Snug must do no harm while it learns, either.
  scenario.warm_up = absl::ZeroDuration();
  for (int64_t namespaces = dice.Chance(0.25) ? 2 : 1; namespaces > 0; --namespaces) {
    AddNamespace(scenario);
    const std::string ns = scenario.namespaces.back().meta().name();
    for (int64_t workloads = dice.Whole(2, 4); workloads > 0; --workloads)
      AddWorkload(static_cast<Shape>(dice.Whole(0, kShapes - 1)), ns, dice, scenario);
    if (!dice.Chance(0.35)) continue;
    AddLimitRange(ns, dice, scenario);
    // Nobody can tell how much of it a DaemonSet will need for nodes that are yet to come.
    const bool has_daemons = absl::c_any_of(scenario.workloads, [&](const Workload& each) {
      return each.object.meta().namespace_() == ns && HasShape(each, Shape::kDaemon);
    });
    if (dice.Chance(0.85) && !has_daemons) AddQuota(ns, dice, scenario);
  }
  AddPools(dice, scenario);
  while (dice.Chance(0.5)) AddOutage(dice, scenario);
  HandSomeToOperators(dice, scenario);
  return scenario;
}

Scenario MakeFleet(int64_t workloads) {
  constexpr int64_t kPerNamespace = 20;
  Dice dice(1);
  Scenario scenario{.start = kStart, .steps = kStepsPerDay * 8};
  for (int64_t made = 0; made < workloads; ++made) {
    if (made % kPerNamespace == 0) AddNamespace(scenario);
    // Only the shapes that a trace can have. A larger fleet has more nodes, not more DaemonSets.
    auto shape = static_cast<Shape>(dice.Whole(0, static_cast<int64_t>(Shape::kGrowing)));
    if (made % 10 == 9) shape = Shape::kJob;
    if (made < 3) shape = Shape::kDaemon;
    AddWorkload(shape, scenario.namespaces.back().meta().name(), dice, scenario);
    // As the command has it by default.
    scenario.vpas.back().set_mode(v1::UPDATE_MODE_IN_PLACE);
    if (dice.Chance(0.95)) CutOffAtMemoryLimits(scenario.workloads.back());
  }
  AddPool(16, scenario);
  return scenario;
}

}  // namespace snug::worlds
