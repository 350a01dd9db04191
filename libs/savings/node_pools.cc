#include "libs/savings/node_pools.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>

#include "libs/cluster_state/pod_groups.h"
#include "libs/resources/selector.h"

namespace snug::savings {
namespace {

constexpr std::array kDimensions{"cpu", "memory", "pods"};
using Room = std::array<double, kDimensions.size()>;

Room AllocatableOf(const v1::Node& node) {
  Room room{};
  for (size_t each = 0; each < room.size(); ++each) {
    const std::optional<Quantity> amount = Find(node.allocatable(), kDimensions.at(each));
    room.at(each) = amount ? amount->ToDouble() : std::numeric_limits<int32_t>::max();
  }
  return room;
}

void Add(const PlacedPod& pod, double times, Room& room) {
  room[0] += times * pod.requests.cores;
  room[1] += times * pod.requests.bytes;
  room[2] += times;
}

std::string PoolOf(const v1::Node& node) {
  constexpr double kGibibyte = 1 << 30;
  std::string name = cluster_state::NodePoolOf(node);
  if (name.empty()) name = cluster_state::InstanceTypeOf(node);
  const Room size = AllocatableOf(node);
  return name.empty() ? absl::StrFormat("%.0fcpu-%.0fgi", size[0], size[1] / kGibibyte) : name;
}

// Empties nodes one by one onto the fullest that have room, as a node autoscaler may.
class Packer {
 public:
  explicit Packer(const std::vector<LoadedNode>& nodes) {
    for (const LoadedNode& node : nodes) {
      Bin& bin = bins_.emplace_back(Bin{.node = &node, .free = AllocatableOf(*node.node)});
      const Room whole = bin.free;
      for (const PlacedPod& pod : node.pods) {
        Add(pod, -1, bin.free);
        if (!pod.is_daemon) bin.pods.push_back(&pod);
      }
      bin.least_free =
          std::min(bin.free[0] / std::max(whole[0], 1e-3), bin.free[1] / std::max(whole[1], 1.0));
    }
    std::ranges::sort(bins_, {},
                      [](const Bin& bin) { return std::pair(bin.least_free, bin.node); });
  }

  // Those that can be emptied, of the nodes with or without a pod that stays.
  std::vector<const LoadedNode*> Drain(bool blocked) {
    std::vector<const LoadedNode*> drained;
    for (Bin& bin : std::views::reverse(bins_)) {
      const bool has_blocker =
          absl::c_any_of(bin.pods, [](const PlacedPod* pod) { return !pod->why_stays.empty(); });
      if (!bin.is_gone && has_blocker == blocked && MovePodsOff(bin)) drained.push_back(bin.node);
    }
    return drained;
  }

 private:
  struct Bin {
    const LoadedNode* node;
    Room free;
    std::vector<const PlacedPod*> pods;
    double least_free = 0;
    bool is_gone = false;
  };

  static bool Takes(const Bin& bin, const PlacedPod& pod) {
    constexpr double kRoundingError = 1e-9;
    return !bin.is_gone && pod.requests.cores <= bin.free[0] + kRoundingError &&
           pod.requests.bytes <= bin.free[1] && bin.free[2] >= 1 &&
           (pod.placement == nullptr || Allows(*pod.placement, *bin.node->node));
  }

  bool MovePodsOff(Bin& from) {
    from.is_gone = true;
    std::ranges::sort(from.pods, std::greater(), [](const PlacedPod* pod) {
      return std::pair(pod->requests.cores, pod->requests.bytes);
    });
    std::vector<Bin*> targets;
    for (const PlacedPod* pod : from.pods) {
      const auto to = absl::c_find_if(bins_, [&](const Bin& bin) { return Takes(bin, *pod); });
      if (to == bins_.end()) break;
      Add(*pod, -1, to->free);
      to->pods.push_back(pod);
      targets.push_back(&*to);
    }
    if (targets.size() == from.pods.size()) return true;
    for (Bin* to : std::views::reverse(targets)) {
      Add(*to->pods.back(), 1, to->free);
      to->pods.pop_back();
    }
    from.is_gone = false;
    return false;
  }

  std::vector<Bin> bins_;
};

NodePool Measure(const std::string& name, const std::vector<LoadedNode>& nodes) {
  Room whole{};
  Room taken{};
  for (const LoadedNode& node : nodes) {
    std::ranges::transform(whole, AllocatableOf(*node.node), whole.begin(), std::plus());
    for (const PlacedPod& pod : node.pods) Add(pod, 1, taken);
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

void AddSpareNodes(const std::vector<LoadedNode>& nodes, NodePool& pool) {
  Packer packer(nodes);
  for (const LoadedNode* node : packer.Drain(/*blocked=*/false)) {
    const Room size = AllocatableOf(*node->node);
    pool.spare.push_back(node->node->meta().name());
    pool.spare_allocatable.cores += size[0];
    pool.spare_allocatable.bytes += size[1];
  }
  for (const LoadedNode* node : packer.Drain(/*blocked=*/true)) {
    pool.blocked.push_back(node->node->meta().name());
    for (const PlacedPod& pod : node->pods) {
      if (!pod.is_daemon && !pod.why_stays.empty())
        pool.blockers.push_back({pool.blocked.back(), pod.key, pod.why_stays});
    }
  }
}

bool IsControlPlane(const v1::Node& node) {
  return node.meta().labels().contains("node-role.kubernetes.io/control-plane");
}

}  // namespace

std::vector<NodePool> PoolsOf(std::vector<LoadedNode> nodes) {
  std::map<std::string, std::vector<LoadedNode>> by_pool;
  for (LoadedNode& node : nodes) {
    const QuantityMap& allocatable = node.node->allocatable();
    if (FindPositive(allocatable, "cpu") && FindPositive(allocatable, "memory") &&
        !IsControlPlane(*node.node))
      by_pool[PoolOf(*node.node)].push_back(std::move(node));
  }
  std::vector<NodePool> pools;
  for (const auto& [name, members] : by_pool)
    AddSpareNodes(members, pools.emplace_back(Measure(name, members)));
  return pools;
}

}  // namespace snug::savings
