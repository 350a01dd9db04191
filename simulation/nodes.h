#pragma once

#include <list>
#include <span>
#include <vector>

#include "simulation/pod.h"

namespace snug::simulation {

// The nodes, and where a scheduler and a node autoscaler would put a pod or take a node away. It
// creates and deletes no pod.
class Nodes {
 public:
  explicit Nodes(const Scenario& scenario);

  std::list<Node>& all() { return nodes_; }
  const std::list<Node>& all() const { return nodes_; }
  int64_t CountOf(size_t pool) const { return counts_.at(pool); }

  Node& Add(size_t pool, Seconds ready_at);
  // It must have no pods.
  void Remove(const Node& node);

  // Whether the pod may go there, beside those that are `coming`.
  bool Takes(const Node& node, const Pod& pod, std::span<const Pod* const> coming = {}) const;
  // The least allocated of those with room, as kube-scheduler prefers. One that is still starting
  // is the last choice. Null if none has room.
  Node* BestFor(const Pod& pod, Seconds now);
  // The pool to grow for the pod: the smallest of whose nodes one takes all that is `pending`, or
  // else the largest. `daemons` are pods like the DaemonSets' templates.
  std::optional<size_t> PoolFor(const Pod& pod, Amounts pending,
                                std::span<const Pod> daemons) const;

  bool IsUnderused(const Node& node) const;
  // Whether its pods may be moved, and would find room on the others.
  bool CanDoWithout(const Node& node, Seconds now) const;

 private:
  // Those that a new node of the pool would have.
  std::vector<const Pod*> DaemonsOf(size_t pool, std::span<const Pod> templates) const;

  const Scenario& scenario_;
  std::list<Node> nodes_;
  // By pool.
  std::vector<int64_t> counts_;
  std::vector<int64_t> most_pods_;
  // By pool, one with no pods.
  std::vector<Node> empty_;
  int64_t added_ = 0;
};

// Charges each workload with what its pods would have lacked in `hours` at their present use, if
// together they use more than the node has. The pods that are above their requests bear that.
void MeterContention(const Node& node, double hours, Seconds now);

}  // namespace snug::simulation
