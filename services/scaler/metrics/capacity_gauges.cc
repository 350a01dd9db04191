#include "services/scaler/metrics/capacity_gauges.h"

#include "libs/savings/in_force.h"
#include "services/scaler/metrics/forecasts.h"

namespace snug::scaler {
namespace {

constexpr absl::Duration kPeriod = absl::Minutes(1);
// These take a plan for each pod.
constexpr absl::Duration kForecastPeriod = absl::Minutes(15);

}  // namespace

CapacityGauges::CapacityGauges(const Context& context, runtime::Controller& controller)
    : context_(context),
      controller_(controller),
      pods_(context.source.Add<v1::Pod>(apis::kPod.Id())),
      promised_(context.registry.Gauge(
          "snug_capacity_promised", "What the planner would yet take off requests, less growth.")),
      held_(context.registry.Gauge("snug_capacity_held",
                                   "What would then stay above the advice, by reason.")),
      spare_nodes_(context.registry.Gauge(
          "snug_pool_spare_nodes", "Nodes whose pods' requests fit on the rest of their pool.")) {
  Registry& registry = context.registry;
  figures_ = {
      {&Capacity::requested,
       &registry.Gauge("snug_capacity_requested", "Cores and bytes that running pods request.")},
      {&Capacity::used, &registry.Gauge("snug_capacity_used", "What they used at the last poll.")},
      {&Capacity::advised, &registry.Gauge("snug_capacity_advised",
                                           "Their advice, or their request if there is none.")},
      {&Capacity::freed,
       &registry.Gauge("snug_capacity_freed", "What sizing has taken off their first requests.")}};
  controller.AddTask(std::bind_front(&CapacityGauges::Run, this));
}

void CapacityGauges::Run(const std::stop_token& stop) {
  Instant due;
  Instant forecasts_due;
  bus::Partitions measured;
  while (os::Sleep(runtime::kSoon, stop)) {
    // At once after a hand-over, or two replicas would count one namespace.
    const bus::Partitions held = controller_.HeldPartitions();
    if (context_.clock.Monotonic() < due && held == measured) continue;
    if (!context_.source.InSync()) continue;
    const std::map<std::string, Capacity> by_namespace = Measure();
    Show(by_namespace);
    if (context_.clock.Monotonic() >= forecasts_due || held != measured) {
      for (const auto& [ns, capacity] : by_namespace) ShowPromiseIn(ns);
      ShowPools();
      forecasts_.Finish();
      forecasts_due = context_.clock.Monotonic() + context_.options.Scaled(kForecastPeriod);
    }
    measured = held;
    due = context_.clock.Monotonic() + context_.options.Scaled(kPeriod);
  }
}

std::map<std::string, Capacity> CapacityGauges::Measure() const {
  const absl::Time now = context_.clock.Now();
  std::map<std::string, Capacity> by_namespace;
  for (const ObjectKey& key : pods_.AllKeys()) {
    const auto pod = pods_.Find(key);
    if (!pod || pod->phase() != v1::POD_PHASE_RUNNING) continue;
    const std::optional<v1::PodUsage> usage = context_.usage.Of(*pod, now);
    by_namespace[key.ns].Add(*pod, context_.view.PolicyOf(*pod).get(), usage ? &*usage : nullptr);
  }
  return by_namespace;
}

void CapacityGauges::Show(const std::map<std::string, Capacity>& by_namespace) {
  for (const auto& [ns, capacity] : by_namespace) {
    for (const auto& [figure, family] : figures_) {
      for (const auto& [resource, amount] : capacity.*figure)
        capacities_.Set(*family, {{"namespace", ns}, {"resource", resource}}, amount.ToDouble());
    }
  }
  capacities_.Finish();
}

void CapacityGauges::ShowPromiseIn(const std::string& ns) {
  const Promise promise = PromiseIn(ns, context_);
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    forecasts_.Set(promised_, {{"namespace", ns}, {"resource", name}},
                   savings::Of(promise.net, resource));
    for (const auto& [reason, amounts] : promise.held) {
      forecasts_.Set(held_, {{"namespace", ns}, {"resource", name}, {"reason", reason}},
                     savings::Of(amounts, resource));
    }
  }
}

void CapacityGauges::ShowPools() {
  // Every replica sees all nodes, and one is enough.
  if (!controller_.HeldPartitions()[0]) return;
  for (const savings::NodePool& pool : PoolsByRequests(context_.view.headroom().nodes())) {
    forecasts_.Set(spare_nodes_, {{"pool", pool.name}, {"binding", pool.binding}},
                   static_cast<double>(pool.spare.size()));
  }
}

void CapacityGauges::Round::Set(Gauges& family, const prometheus::Labels& labels, double value) {
  prometheus::Gauge& gauge = family.Add(labels);
  gauge.Set(value);
  present_.emplace(&family, &gauge);
}

void CapacityGauges::Round::Finish() {
  for (const Series& series : earlier_) {
    if (!present_.contains(series)) series.first->Remove(series.second);
  }
  earlier_ = std::exchange(present_, {});
}

}  // namespace snug::scaler
