#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/apis/kinds.h"
#include "libs/base/clock.h"
#include "libs/base/mutex.h"
#include "libs/cluster_state/objects.h"
#include "libs/planner/bounds/node.h"

namespace snug::cluster_state {

// The nodes, and what is free on them. Thread-safe.
class NodeView {
 public:
  template <typename Source>
  NodeView(Source& source, const Clock& clock, ResourceList largest_node)
      : clock_(clock),
        largest_node_(std::move(largest_node)),
        nodes_(source, apis::kNode.Id(), Coverage::kCluster),
        usage_(source.template AddWhole<v1::NodeUsage>(
            apis::kNodeUsage.Id(), std::bind_front(&NodeView::OnUsage, this))) {}

  planner::Ceilings CeilingsFor(const planner::Growth& growth) const;
  // Nothing if the pod's node is not known.
  std::optional<planner::NodeRoom> RoomFor(const v1::Pod& pod) const;
  bool CanBePlaced(const v1::Pod& replacement, const v1::Pod& evicted) const;

  // Null if there is none.
  std::shared_ptr<const v1::Node> NodeNamed(const std::string& name) const {
    return nodes_.objects().Find({.name = name});
  }
  ObjectList<v1::Node> All() const { return nodes_.objects().ListAll(); }
  std::vector<ObjectKey> PodsOn(const std::string& node) const;
  // The node's pods if it is full, and else none.
  std::vector<ObjectKey> PodsIfFull(const std::string& node) const;

  // Counts a resize that is on its way, until the watcher tells of it or it must have failed.
  void Reserve(const v1::Pod& planned);
  // The same, unless the node has no room for it by now.
  bool ReserveIfFree(const v1::Pod& planned);
  // The resize will not happen.
  void Cancel(const v1::Pod& pod);

  // What all nodes have together. Empty if none is known.
  ResourceList Capacity() const;

 private:
  struct Reservation {
    int64_t cpu_millicores = 0;
    int64_t memory_bytes = 0;
    Instant until;
  };

  struct Held {
    ResourceList by_all;
    ResourceList by_daemons;
  };

  void OnUsage(const ObjectKey& node);
  void Reserve(const v1::Pod& planned, const ResourceList& requests)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // What the node's pods hold, but for `without`. A pod that is ending holds nothing for a new one.
  Held Sum(const std::string& node, const ObjectKey& without, bool for_new_pod) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Held HeldForNewPod(const v1::Node& node, const ObjectKey& without, bool may_be_there) const;

  const Clock& clock_;
  const ResourceList largest_node_;
  mutable Mutex mutex_;
  // By node. Admission may ask about every one, so their sums are kept until they change.
  mutable std::map<std::string, Held> sums_ ABSL_GUARDED_BY(mutex_);
  mutable ResourceList capacity_ ABSL_GUARDED_BY(mutex_);
  mutable std::weak_ptr<const CachedKind<v1::Node>::List> capacity_of_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::map<ObjectKey, Reservation>> reservations_ ABSL_GUARDED_BY(mutex_);
  CachedKind<v1::Node> nodes_;
  const Objects<v1::NodeUsage> usage_;
};

}  // namespace snug::cluster_state
