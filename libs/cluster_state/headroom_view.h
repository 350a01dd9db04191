#pragma once

#include <list>
#include <map>

#include "libs/base/clock.h"
#include "libs/base/mutex.h"
#include "libs/cluster_state/charges.h"
#include "libs/cluster_state/expected_pods.h"
#include "libs/cluster_state/node_view.h"
#include "libs/cluster_state/policy_view.h"

namespace snug::cluster_state {

// The quotas and nodes, and the pods that fill them. Thread-safe.
class HeadroomView {
 public:
  template <typename Source>
  HeadroomView(Source& source, const Clock& clock, const PolicyView& policies,
               ResourceList largest_node)
      : clock_(clock),
        policies_(policies),
        pods_(source.template Add<v1::Pod>(apis::kPod.Id(),
                                           [this](const ObjectKey& key) {
                                             const MutexLock lock(mutex_);
                                             Recount(key);
                                           })),
        resource_quotas_(source.template Add<v1::ResourceQuota>(apis::kResourceQuota.Id())),
        limit_ranges_(source.template Add<v1::LimitRange>(apis::kLimitRange.Id())),
        records_(source.template Add<v1::SizingRecord>(apis::kSizingRecord.Id())),
        nodes_(source, clock, std::move(largest_node)) {
    for (const apis::Kind& kind : apis::kElasticQuotas)
      elastic_quotas_.emplace_back(source, kind.Id(), Coverage::kCluster);
  }

  planner::Ceilings CeilingsFor(const planner::Growth& growth, const v1::ObjectRef& workload) const;
  ObjectList<v1::ResourceQuota> ResourceQuotasIn(const std::string& ns) const {
    return resource_quotas_.List(ns);
  }
  bool HasElasticQuota(const std::string& ns) const;
  const Objects<v1::Pod>& pods() const { return pods_; }
  PodList PodsOf(const std::string& ns, const v1::ObjectRef& workload) const {
    return policies_.PodsOf(ns, workload, pods_);
  }
  const NodeView& nodes() const { return nodes_; }

  // Counts a resize that is on its way, for as long as the mirror shows the version that it
  // replaces.
  void Reserve(const v1::Pod& planned);
  // The same, unless the pod's node has no room for it by now.
  bool ReserveIfFree(const v1::Pod& planned);
  // The node's room stays reserved until the watcher tells of the resize.
  void Release(const ObjectKey& pod);
  // The resize will not happen, so its room on the node is free at once too.
  void Cancel(const v1::Pod& pod);
  // The resize got no answer, so it may have happened. The pod is free for another try, but the
  // headroom that it took counts whatever becomes of that.
  void ReleaseUnanswered(const ObjectKey& pod);
  bool IsReserved(const v1::Pod& pod) const;

 private:
  struct Reservation {
    std::shared_ptr<const v1::Pod> planned;
    Instant until;
    bool on_its_way = true;
    bool may_have_happened = false;
  };

  planner::Neighbours NeighboursOf(const v1::Pod& pod, const v1::ObjectRef& workload) const;
  std::vector<planner::Expected> ExpectedBeside(const v1::Pod& pod) const;
  ObjectList<v1::ElasticQuota> AllElasticQuotas() const;
  void ReserveQuota(const v1::Pod& planned);
  bool MayHaveHappened(const Reservation& reservation) const;
  void Recount(const ObjectKey& pod) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  PodList ReservedIn(const std::string& ns) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Clock& clock_;
  const PolicyView& policies_;
  const Objects<v1::Pod> pods_;
  const Objects<v1::ResourceQuota> resource_quotas_;
  const Objects<v1::LimitRange> limit_ranges_;
  const Objects<v1::SizingRecord> records_;
  NodeView nodes_;
  std::list<CachedKind<v1::ElasticQuota>> elastic_quotas_;

  mutable Mutex mutex_;
  std::map<ObjectKey, Reservation> reservations_ ABSL_GUARDED_BY(mutex_);
  // Of the namespaces in which a pod has wanted to grow under a quota.
  mutable std::map<std::string, Charges> charges_ ABSL_GUARDED_BY(mutex_);
  // Of those too, each until it is to be read again.
  mutable std::map<std::string, std::pair<Instant, ExpectedPods>> expected_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::cluster_state
