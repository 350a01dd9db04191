#include "services/scaler/pods/pod_queue.h"

#include <absl/strings/strip.h>

#include "libs/base/spread.h"
#include "libs/cluster_state/pod_groups.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/rollout/record_update.h"
#include "services/scaler/records/record_reconciler.h"

namespace snug::scaler {
namespace {

using runtime::Priority;

// A settled pod can become due by getting older or using less, which no event announces.
constexpr absl::Duration kSweep = absl::Minutes(10);
// A rollout's many changes become one look.
constexpr absl::Duration kHeadroomDelay = absl::Seconds(1);

// No pod has such names. They stand for the pods of a workload, those of a record, those that watch
// for headroom, and those whose load has moved. The empty name stands for all.
constexpr absl::string_view kWorkload = "workload:";
constexpr absl::string_view kRecord = "record:";
constexpr absl::string_view kWaiting = "waiting:";
constexpr absl::string_view kLoad = "load:";

}  // namespace

PodQueue::PodQueue(const Context& context, LoadPeaks& loads, runtime::Reconcile plan_pod)
    : context_(context),
      loads_(loads),
      plan_pod_(std::move(plan_pod)),
      queue_(context.queues.Add("pods", std::bind_front(&PodQueue::Reconcile, this))),
      pods_(context.source.Add<v1::Pod>(apis::kPod.Id())) {
  context.source.Add<v1::SizingRecord>(apis::kSizingRecord.Id(), [this](const ObjectKey& key) {
    queue_.Add({.ns = key.ns, .name = absl::StrCat(kRecord, key.name)}, Priority::kUrgent);
  });
  context.view.OnChange([this](const ObjectKey& key) {
    queue_.Add({.ns = key.ns, .name = key.name.empty() ? "" : absl::StrCat(kWorkload, key.name)});
  });
  const auto on_quota = [this](const ObjectKey& key) { OnHeadroom(key.ns); };
  context.source.Add<v1::ResourceQuota>(apis::kResourceQuota.Id(), on_quota);
  for (const apis::Kind& kind : apis::kElasticQuotas)
    context.source.Add<v1::ElasticQuota>(kind.Id(), on_quota);
  context.source.AddWhole<v1::NodeUsage>(apis::kNodeUsage.Id(),
                                         [this](const ObjectKey& key) { OnNodeUsage(key.name); });
}

void PodQueue::AddAll() {
  for (const ObjectKey& key : pods_.AllKeys()) AddByKey(key);
}

// A container that runs at the floor, or was just killed, goes before every pod that is merely off
// target.
void PodQueue::Add(const v1::Pod& pod) {
  const bool urgent =
      planner::IsWaking(pod) || rollout::NeedsRecord(pod, context_.settings, context_.clock.Now());
  queue_.Add(KeyOf(pod.meta()), urgent ? Priority::kUrgent : Priority::kNormal);
}

void PodQueue::AddByKey(const ObjectKey& pod) {
  if (const auto found = pods_.Find(pod)) Add(*found);
}

void PodQueue::OnPod(const ObjectKey& key, const v1::Pod* pod) {
  pod == nullptr ? queue_.Add(key) : Add(*pod);
  // It may have left headroom for others. A quota's status need not show that: a growth and a
  // shrink can cancel out before it is written, and its controller can be down.
  const auto& headroom = context_.view.headroom();
  if (headroom.HasElasticQuota(key.ns) || !headroom.ResourceQuotasIn(key.ns).empty())
    OnHeadroom(key.ns);
}

void PodQueue::OnUsage(const std::string& ns) {
  if (loads_.FollowsAnyIn(ns)) queue_.Add({.ns = ns, .name = std::string(kLoad)}, Priority::kHigh);
}

void PodQueue::OnHeadroom(const std::string& ns) {
  queue_.Add({.ns = ns, .name = std::string(kWaiting)}, kHeadroomDelay);
}

void PodQueue::WatchHeadroomFor(const ObjectKey& pod) {
  const MutexLock lock(mutex_);
  watching_headroom_.insert(pod);
}

void PodQueue::WatchNodeFor(const v1::Pod& pod) {
  const MutexLock lock(mutex_);
  watching_nodes_[pod.node_name()].insert(KeyOf(pod.meta()));
}

// On a node that has just filled up, pods that hold more than their advice give that up.
void PodQueue::OnNodeUsage(const std::string& node) {
  std::vector<ObjectKey> pods = context_.view.headroom().nodes().PodsIfFull(node);
  MutexLock lock(mutex_);
  if (pods.empty()) {
    full_nodes_.erase(node);
  } else if (!full_nodes_.insert(node).second) {
    pods.clear();
  }
  if (const auto waiting = watching_nodes_.extract(node))
    pods.insert(pods.end(), waiting.mapped().begin(), waiting.mapped().end());
  lock.Unlock();
  for (const ObjectKey& pod : pods) {
    if (context_.source.Holds(pod.ns)) queue_.Add(pod, kHeadroomDelay);
  }
}

absl::StatusOr<runtime::Requeue> PodQueue::Reconcile(const ObjectKey& key,
                                                     const std::stop_token& stop) {
  absl::string_view name = key.name;
  if (absl::ConsumePrefix(&name, kWorkload)) {
    const auto target = cluster_state::GroupTarget::Parse(name);
    if (target.Node().empty()) return AddWorkload({.ns = key.ns, .name = target.workload});
    // A DaemonSet's advice changes for one node at a time, and there may be thousands.
    for (const ObjectKey& pod : context_.view.headroom().nodes().PodsOn(target.Node())) {
      if (pod.ns == key.ns) AddByKey(pod);
    }
    return runtime::kNever;
  }
  if (absl::ConsumePrefix(&name, kRecord)) {
    const auto policy = PolicyOfRecord(context_.view, {.ns = key.ns, .name = std::string(name)});
    if (policy) AddPodsOf(key.ns, policy->target());
  } else if (name == kLoad) {
    for (const v1::ObjectRef& workload : loads_.Update(key.ns, context_.clock.Now()))
      AddPodsOf(key.ns, workload);
  } else if (name == kWaiting) {
    AddWaiting(key.ns);
  } else if (name.empty()) {
    for (const ObjectKey& pod : pods_.Keys(key.ns)) AddByKey(pod);
  } else {
    MutexLock lock(mutex_);
    watching_headroom_.erase(key);
    lock.Unlock();
    return plan_pod_(key, stop);
  }
  return runtime::kNever;
}

runtime::Requeue PodQueue::AddWorkload(const ObjectKey& workload) {
  const cluster_state::PolicyView& policies = context_.view.policies();
  for (const ObjectKey& pod : policies.PodsNear(workload, context_.view.headroom().pods()))
    AddByKey(pod);
  if (policies.PoliciesFor(workload).empty()) return runtime::kNever;
  return UntilSlotOf(workload.ToString(), context_.options.Scaled(kSweep), context_.clock.Now());
}

// What a record or a load calls for should not wait for other workloads' shrinks.
void PodQueue::AddPodsOf(const std::string& ns, const v1::ObjectRef& workload) {
  for (const auto& pod : context_.view.headroom().PodsOf(ns, workload))
    queue_.Add(KeyOf(pod->meta()), Priority::kHigh);
}

void PodQueue::AddWaiting(const std::string& ns) {
  MutexLock lock(mutex_);
  const std::vector<ObjectKey> waiting(watching_headroom_.lower_bound({.ns = ns}),
                                       watching_headroom_.lower_bound({.ns = ns + '\0'}));
  lock.Unlock();
  for (const ObjectKey& pod : waiting) AddByKey(pod);
}

}  // namespace snug::scaler
