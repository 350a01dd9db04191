#include "services/scaler/metrics/pod_gauges.h"

#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"

namespace snug::scaler {

PodGauges::PodGauges(Registry& registry)
    : reclaimed_(registry.Gauge(
          "snug_reclaimed", "Cores and bytes that sleeping containers have given back, by node.")),
      starved_(
          registry
              .Gauge("snug_starved_pods",
                     "Pods that lack room on their node, or have woken without their whole size.")
              .Add({})) {}

void PodGauges::Update(const ObjectKey& key, const v1::Pod* pod) {
  const MutexLock lock(mutex_);
  if (const auto before = shares_.extract(key)) Count(before.mapped(), /*add=*/false);
  const bool reports =
      pod != nullptr && pod->phase() == v1::POD_PHASE_RUNNING && planner::ReportsActivity(*pod);
  Mark(key,
       reports && (planner::IsWaking(*pod) ||
                   (pod->resize_deferred_unix_seconds() != 0 && !planner::HasSleeper(*pod))),
       waking_);
  if (!reports) return;
  Share& share = shares_[key] = {.node = pod->node_name()};
  if (planner::HasSleeper(*pod)) {
    share.reclaimed = TotalRequests(planner::WithWakingSizes(*pod));
    for (const auto& [name, request] : TotalRequests(*pod))
      share.reclaimed[name] = share.reclaimed[name] - request;
  }
  Count(share, /*add=*/true);
}

void PodGauges::SetStarved(const ObjectKey& key, bool starved) {
  const MutexLock lock(mutex_);
  Mark(key, starved, short_of_room_);
}

void PodGauges::Mark(const ObjectKey& key, bool starved, std::set<ObjectKey>& set) {
  const bool before = waking_.contains(key) || short_of_room_.contains(key);
  if (starved) {
    set.insert(key);
  } else {
    set.erase(key);
  }
  const bool after = waking_.contains(key) || short_of_room_.contains(key);
  if (after != before) starved_.Increment(after ? 1 : -1);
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
