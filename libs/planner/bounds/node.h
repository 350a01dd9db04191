#pragma once

#include <functional>
#include <memory>
#include <span>

#include "libs/planner/step.h"
#include "snug/v1/placement.pb.h"

namespace snug::planner {

// How much headroom nodes leave a pod.

struct Nodes {
  std::span<const std::shared_ptr<const v1::Node>> nodes;
  // Where nodes come on demand, what the largest of them leaves for a pod.
  ResourceList largest_to_come;
  // What a node's pods hold of it, their number included, once those that are ending have gone.
  std::function<ResourceList(const v1::Node&)> held = [](const v1::Node&) {
    return ResourceList();
  };
  // The part of that which DaemonSets' pods hold. A template takes no room, whatever it asks for.
  std::function<ResourceList(const v1::Node&)> held_by_daemons = [](const v1::Node&) {
    return ResourceList();
  };
  // The most CPU that one of its other pods asked for before Snug shrank it.
  std::function<Quantity(const v1::Node&)> largest_template = [](const v1::Node&) {
    return Quantity();
  };
};

// What DaemonSets leave of a running pod's own node, or of the node that suits a new pod best. No
// limit passes the node's size. A new pod that could run at its template's size also grows only
// into what is free. With no node that the pod may use, there is no ceiling.
Ceilings CeilingsOf(const Nodes& nodes, const Growth& growth);

// Whether the scheduler would find a node for the replacement of a pod on `own_node`, which
// `nodes.held` must leave out.
bool CanBePlaced(const Nodes& nodes, const v1::Pod& replacement, const std::string& own_node);

// A pod that takes what is free leaves no more than this.
inline bool IsFull(const Quantity& free, const Quantity& allocatable) {
  return free.ToDouble() < 0.05 * allocatable.ToDouble();
}

}  // namespace snug::planner
