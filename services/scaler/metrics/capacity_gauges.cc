#include "services/scaler/metrics/capacity_gauges.h"

namespace snug::scaler {
namespace {

constexpr absl::Duration kPeriod = absl::Minutes(1);

}  // namespace

CapacityGauges::CapacityGauges(const Context& context, runtime::Controller& controller)
    : context_(context),
      controller_(controller),
      pods_(context.source.Add<v1::Pod>(apis::kPod.Id())) {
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
  bus::Partitions measured;
  while (os::Sleep(runtime::kSoon, stop)) {
    // At once after a hand-over, or two replicas would count one namespace.
    const bus::Partitions held = controller_.HeldPartitions();
    if (context_.clock.Monotonic() < due && held == measured) continue;
    if (!context_.source.InSync()) {
      // A replica that has lost the bus gives its partitions away.
      if ((measured & ~held).any()) Show(Measure());
      measured &= held;
      continue;
    }
    Show(Measure());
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

}  // namespace snug::scaler
