#include "services/scaler/metrics/pool_gauges.h"

#include <thread>

#include "libs/bus/survey.h"
#include "libs/kube/list.h"
#include "libs/telemetry/log.h"
#include "services/scaler/metrics/forecasts.h"

namespace snug::scaler {

PoolGauges::PoolGauges(const Context& context, runtime::Controller& controller,
                       bus::Connection& bus)
    : context_(context),
      controller_(controller),
      bus_(bus),
      namespaces_(context.source.AddWhole<v1::Namespace>(apis::kNamespace.Id())),
      spare_(context.registry.Gauge("snug_pool_spare_nodes",
                                    "Nodes that could go, now and after sizing.")),
      blocked_(context.registry.Gauge("snug_pool_blocked_nodes",
                                      "Nodes that could go as well, but for what keeps them.")) {
  controller.AddTask(std::bind_front(&PoolGauges::Run, this));
}

void PoolGauges::Run(const std::stop_token& stop) {
  std::jthread surveying;
  while (os::Sleep(runtime::kSoon, stop)) {
    if (controller_.HeldPartitions()[0] == surveying.joinable()) continue;
    surveying = surveying.joinable()
                    ? std::jthread()
                    : std::jthread(std::bind_front(&PoolGauges::KeepSurveying, this));
  }
}

void PoolGauges::KeepSurveying(const std::stop_token& stop) {
  const absl::Duration period =
      std::max(context_.options.Scaled(kForecastPeriod), absl::Seconds(3));
  Instant due = Instant::Now();
  do {
    if (!context_.source.InSync()) {
      // No figure is better than an old one.
      if (Instant::Now() >= due + (period / 3)) Show({});
    } else if (Instant::Now() >= due) {
      due = Instant::Now() + period;
      absl::StatusOr<std::vector<savings::PoolOutlook>> pools = Survey(stop);
      if (stop.stop_requested()) break;
      if (!pools.ok()) log::Warning("cannot tell which nodes could go", {pools.status()});
      Show(std::move(pools).value_or(std::vector<savings::PoolOutlook>()));
    }
  } while (os::Sleep(runtime::kSoon, stop));
  Show({});
}

absl::StatusOr<std::vector<savings::PoolOutlook>> PoolGauges::Survey(
    const std::stop_token& stop) const {
  savings::PoolSurvey survey;
  // Nothing else needs these two kinds, so the watcher does not keep them.
  SNUG_RETURN_IF_ERROR(kube::ListInPages(
      context_.reader, apis::kDisruptionBudget.Path(),
      [&](Json each) { survey.AddDisruptionBudget(each); }, stop));
  SNUG_RETURN_IF_ERROR(kube::ListInPages(
      context_.reader, apis::kPersistentVolume.Path(),
      [&](Json each) { survey.AddPersistentVolume(each); }, stop));
  SNUG_RETURN_IF_ERROR(bus::TakeSurvey(bus_, context_.options.instance,
                                       std::bind_front(&savings::PoolSurvey::AddPods, &survey),
                                       stop));
  return survey.Pools(context_.view.headroom().nodes().All(), namespaces_.ListAll(), stop);
}

void PoolGauges::Show(const std::vector<savings::PoolOutlook>& pools) {
  for (const auto& [now, after] : pools) {
    for (const auto& [when, pool] : {std::pair("now", &now), std::pair("after_sizing", &after)}) {
      const prometheus::Labels labels{
          {"pool", pool->name}, {"when", when}, {"binding", pool->binding}};
      rounds_.Set(spare_, labels, static_cast<double>(pool->spare.size()));
      rounds_.Set(blocked_, labels, static_cast<double>(pool->blocked.size()));
    }
  }
  rounds_.Finish();
}

}  // namespace snug::scaler
