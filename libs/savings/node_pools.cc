#include "libs/savings/node_pools.h"

#include <algorithm>
#include <list>
#include <map>

#include <absl/strings/str_format.h>

#include "libs/cluster_state/pod_groups.h"

namespace snug::savings {
namespace {

using Nodes = std::vector<const LoadedNode*>;

std::string PoolOf(const v1::Node& node) {
  constexpr double kGibibyte = 1 << 30;
  std::string name = cluster_state::NodePoolOf(node);
  if (name.empty()) name = cluster_state::InstanceTypeOf(node);
  const Room size = AllocatableOf(node);
  return name.empty() ? absl::StrFormat("%.0fcpu-%.0fgi", size[0], size[1] / kGibibyte) : name;
}

bool IsInAPool(const v1::Node& node) {
  return FindPositive(node.allocatable(), "cpu") && FindPositive(node.allocatable(), "memory") &&
         !node.meta().labels().contains("node-role.kubernetes.io/control-plane");
}

NodePool Measure(const std::string& name, const Nodes& nodes) {
  constexpr std::array kDimensions{"cpu", "memory", "pods"};
  Room whole{};
  Room taken{};
  for (const LoadedNode* node : nodes) {
    std::ranges::transform(whole, AllocatableOf(*node->node), whole.begin(), std::plus());
    for (const PlacedPod& pod : node->pods) Add(pod.requests, 1, taken);
  }
  Room shares{};
  std::ranges::transform(taken, whole, shares.begin(), std::divides());
  return {.name = name,
          .nodes = nodes.size(),
          .allocatable = {whole[0], whole[1]},
          .requested = {taken[0], taken[1]},
          .binding = kDimensions.at(
              static_cast<size_t>(std::ranges::max_element(shares) - shares.begin()))};
}

void AddSpare(const Nodes& nodes, NodePool& pool) {
  for (const LoadedNode* node : nodes) {
    const Room size = AllocatableOf(*node->node);
    pool.spare.push_back(node->node->meta().name());
    pool.spare_allocatable.cores += size[0];
    pool.spare_allocatable.bytes += size[1];
  }
}

void AddBlocked(std::vector<Blocker> blockers, NodePool& pool) {
  for (const Blocker& each : blockers) {
    if (pool.blocked.empty() || pool.blocked.back() != each.node) pool.blocked.push_back(each.node);
  }
  pool.blockers = std::move(blockers);
}

}  // namespace

std::vector<NodePool> PoolsOf(const std::vector<LoadedNode>& nodes, const std::stop_token& stop) {
  std::map<std::string, Nodes> by_pool;
  for (const LoadedNode& node : nodes) {
    if (IsInAPool(*node.node)) by_pool[PoolOf(*node.node)].push_back(&node);
  }
  Topology topology(nodes);
  std::vector<NodePool> pools;
  std::list<Packer> packers;
  for (const auto& [name, members] : by_pool) {
    AddSpare(packers.emplace_back(members, topology).DrainWhatCanGo(stop),
             pools.emplace_back(Measure(name, members)));
  }
  // These moves break rules, so they come after those of every pool that do not.
  auto pool = pools.begin();
  for (Packer& packer : packers) AddBlocked(packer.FindBlockers(stop), *pool++);
  return pools;
}

}  // namespace snug::savings
