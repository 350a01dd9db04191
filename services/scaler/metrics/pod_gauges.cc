#include "services/scaler/metrics/pod_gauges.h"

#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"

namespace snug::scaler {

PodGauges::PodGauges(Registry& registry)
    : reclaimed_(registry.Gauge(
          "snug_reclaimed", "Cores and bytes that sleeping containers have given back, by node.")),
      starved_(
          registry.Gauge("snug_starved_pods", "Pods that lack what they need, and cannot get it.")
              .Add({})),
      starved_by_(
          registry.Gauge("snug_capacity_starved_pods", "The same, by namespace and cause.")) {}

void PodGauges::Update(const ObjectKey& key, const v1::Pod* pod) {
  const MutexLock lock(mutex_);
  if (const auto before = shares_.extract(key)) Count(before.mapped(), /*add=*/false);
  const bool reports =
      pod != nullptr && pod->phase() == v1::POD_PHASE_RUNNING && planner::ReportsActivity(*pod);
  if (!reports) return;
  Share& share = shares_[key] = {.node = pod->node_name()};
  if (planner::HasSleeper(*pod)) {
    share.reclaimed = TotalRequests(planner::WithWakingSizes(*pod));
    for (const auto& [name, request] : TotalRequests(*pod))
      share.reclaimed[name] = share.reclaimed[name] - request;
  }
  Count(share, /*add=*/true);
}

void PodGauges::SetStarved(const ObjectKey& key, std::optional<planner::Reason> cause) {
  const MutexLock lock(mutex_);
  const auto count = [&](planner::Reason reason, int pods) {
    prometheus::Gauge& gauge =
        starved_by_.Add({{"namespace", key.ns}, {"reason", std::string(NameOf(reason))}});
    gauge.Increment(pods);
    if (gauge.Value() == 0) starved_by_.Remove(&gauge);
  };
  const auto before = causes_.extract(key);
  if (cause) count(causes_[key] = *cause, 1);
  if (before) count(before.mapped(), -1);
  starved_.Set(static_cast<double>(causes_.size()));
}

void PodGauges::Count(const Share& share, bool add) {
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
