#include "services/scaler/metrics/sleep_gauges.h"

#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"

namespace snug::scaler {

SleepGauges::SleepGauges(Registry& registry)
    : reclaimed_(registry.Gauge(
          "snug_reclaimed", "Cores and bytes that sleeping containers have given back, by node.")),
      starved_(registry
                   .Gauge("snug_starved_pods",
                          "Pods that are awake and have yet to get their whole size back.")
                   .Add({})) {}

void SleepGauges::Update(const ObjectKey& key, const v1::Pod* pod) {
  const MutexLock lock(mutex_);
  if (const auto before = shares_.extract(key)) Count(before.mapped(), /*add=*/false);
  if (pod == nullptr || pod->phase() != v1::POD_PHASE_RUNNING || !planner::ReportsActivity(*pod))
    return;

  const bool deferred = pod->resize_deferred_unix_seconds() != 0;
  Share& share = shares_[key] = {
      .node = pod->node_name(),
      .starved = planner::IsWaking(*pod) || (deferred && !planner::HasSleeper(*pod))};
  if (planner::HasSleeper(*pod)) {
    share.reclaimed = TotalRequests(planner::WithWakingSizes(*pod));
    for (const auto& [name, request] : TotalRequests(*pod))
      share.reclaimed[name] = share.reclaimed[name] - request;
  }
  Count(share, /*add=*/true);
}

void SleepGauges::Count(const Share& share, bool add) {
  if (share.starved) starved_.Increment(add ? 1 : -1);
  Node& node = nodes_[share.node];
  node.pods += add ? 1 : -1;
  for (const Resource resource : kResources) {
    const Quantity part = FindOrZero(share.reclaimed, NameOf(resource));
    Quantity& total = node.reclaimed[NameOf(resource)];
    total = add ? total + part : total - part;
    prometheus::Gauge& gauge =
        reclaimed_.Add({{"node", share.node}, {"resource", NameOf(resource)}});
    gauge.Set(total.ToDouble());
    if (node.pods == 0) reclaimed_.Remove(&gauge);
  }
  if (node.pods == 0) nodes_.erase(share.node);
}

}  // namespace snug::scaler
