#pragma once

#include <span>

#include "libs/planner/step.h"
#include "snug/v1/workload.pb.h"

// How much headroom nodes leave a pod.
namespace snug::planner {

struct Nodes {
  std::span<const std::shared_ptr<const v1::Node>> nodes;
  std::span<const std::shared_ptr<const v1::Workload>> daemon_sets;
  // Where nodes come on demand, what the largest of them leaves for a pod.
  ResourceList largest_to_come;
};

// What DaemonSets leave of a running pod's own node, or of the node that suits a new pod best. With
// no node that the pod may use, there is no ceiling.
Ceilings CeilingsOf(const Nodes& nodes, const Growth& growth);

// A kubelet grants a resize whole or not at all. A container that has woken or been killed is
// better off with a part.
void TakeWhatIsLeftOnNode(const PlanContext& context, Draft& draft);

}  // namespace snug::planner
