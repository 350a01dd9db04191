#pragma once

#include <optional>

#include "libs/sizing/plan.h"
#include "snug/v1/workload.pb.h"

// How much room quotas and nodes leave a pod.
namespace snug::sizing {

// The other pods of its namespace.
struct Neighbours {
  Pods of_workload;
  Pods others;
  // How many pods the workload has in the midst of a rollout.
  int64_t replicas_with_surge = 1;
};

// Unless it runs and is urgent, a pod takes no more than leaves the same for every replica and the
// surge.
Ceilings CeilingsOf(const v1::ResourceQuota& quota, const Growth& growth,
                    const Neighbours& neighbours);

// A quota on a request or limit refuses any resize of a pod in which a container lacks that.
std::optional<Step> FindUnstated(const List<v1::ResourceQuota>& quotas, const v1::Pod& pod);

// A namespace may grow to its `min`, and beyond that by an equal share of what the other quotas
// leave unused, up to its `max`. Only `max` limits what is urgent, or a resource that no `min`
// lists.
Ceilings CeilingsOf(const v1::ElasticQuota& quota, const List<v1::ElasticQuota>& all_quotas,
                    const Growth& growth, const Neighbours& neighbours);

struct Nodes {
  List<v1::Node> nodes;
  List<v1::Workload> daemon_sets;
  // Where nodes come on demand, what the largest of them leaves for a pod.
  ResourceList largest_to_come;
};

// What DaemonSets leave of a running pod's own node, or of the node that suits a new pod best. With
// no node that the pod may use, there is no ceiling.
Ceilings CeilingsOf(const Nodes& nodes, const Growth& growth);

}  // namespace snug::sizing
