#include "libs/cluster_state/node_view.h"

#include <algorithm>

#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"

namespace snug::cluster_state {
namespace {

constexpr absl::Duration kLongestReservation = absl::Seconds(10);

ObjectKey KeyOfShare(const v1::PodOnNode& pod) {
  return {.ns = pod.namespace_(), .name = pod.name()};
}

}  // namespace

planner::Ceilings NodeView::CeilingsFor(const planner::Growth& growth) const {
  const v1::Pod& pod = *growth.wanted;
  const auto daemon_sets = daemon_sets_.All();
  const auto all_nodes = pod.node_name().empty() ? nodes_.All() : nullptr;
  const auto own_node = all_nodes ? nullptr : nodes_.objects().Find({.name = pod.node_name()});
  planner::Nodes nodes{.daemon_sets = *daemon_sets, .largest_to_come = largest_node_};
  if (all_nodes) nodes.nodes = *all_nodes;
  if (own_node) nodes.nodes = {&own_node, 1};
  nodes.held = [&](const v1::Node& node) {
    return HeldForNewPod(node, KeyOf(pod.meta()), growth.is_replacement);
  };
  return CeilingsOf(nodes, growth);
}

std::optional<planner::NodeRoom> NodeView::RoomFor(const v1::Pod& pod) const {
  const auto node = nodes_.objects().Find({.name = pod.node_name()});
  if (!node) return std::nullopt;
  planner::NodeRoom room{.allocatable = FromProto(node->allocatable()),
                         .left = FromProto(node->allocatable())};
  const MutexLock lock(mutex_);
  for (const auto& [name, held] : Sum(pod.node_name(), KeyOf(pod.meta()), /*for_new_pod=*/false))
    room.left[name] = room.left[name] - held;
  return room;
}

bool NodeView::CanBePlaced(const v1::Pod& replacement, const v1::Pod& evicted) const {
  const auto all_nodes = nodes_.All();
  const auto held = [&](const v1::Node& node) {
    return HeldForNewPod(node, KeyOf(evicted.meta()), node.meta().name() == evicted.node_name());
  };
  return planner::CanBePlaced({.nodes = *all_nodes, .largest_to_come = largest_node_, .held = held},
                              replacement, evicted.node_name());
}

std::vector<ObjectKey> NodeView::PodsIfFull(const std::string& node) const {
  v1::Pod stranger;
  stranger.set_node_name(node);
  const std::optional<planner::NodeRoom> room = RoomFor(stranger);
  const bool full = room && std::ranges::any_of(kResources, [&](Resource resource) {
                      return planner::IsFull(FindOrZero(room->left, NameOf(resource)),
                                             FindOrZero(room->allocatable, NameOf(resource)));
                    });
  std::vector<ObjectKey> pods;
  if (const auto usage = full ? usage_.Find({.name = node}) : nullptr)
    std::ranges::transform(usage->pods(), std::back_inserter(pods), KeyOfShare);
  return pods;
}

void NodeView::Reserve(const v1::Pod& planned) {
  if (planned.node_name().empty()) return;
  const ResourceList requests = ChargedRequests(planned);
  const Instant now = clock_.Monotonic();
  const MutexLock lock(mutex_);
  auto& reserved = reservations_[planned.node_name()];
  std::erase_if(reserved, [&](const auto& each) { return now >= each.second.until; });
  reserved[KeyOf(planned.meta())] = {.cpu_millicores = FindOrZero(requests, "cpu").Millis(),
                                     .memory_bytes = FindOrZero(requests, "memory").Units(),
                                     .until = now + kLongestReservation};
}

void NodeView::OnUsage(const ObjectKey& node) {
  const MutexLock lock(mutex_);
  sums_.erase(node.name);
  const auto reserved = reservations_.find(node.name);
  if (reserved == reservations_.end()) return;
  const auto usage = usage_.Find(node);
  std::erase_if(reserved->second, [&](const auto& each) {
    const Reservation& reservation = each.second;
    return !usage || clock_.Monotonic() >= reservation.until ||
           std::ranges::any_of(usage->pods(), [&](const v1::PodOnNode& pod) {
             return KeyOfShare(pod) == each.first &&
                    pod.cpu_millicores() >= reservation.cpu_millicores &&
                    pod.memory_bytes() >= reservation.memory_bytes;
           });
  });
  if (reserved->second.empty()) reservations_.erase(reserved);
}

ResourceList NodeView::Sum(const std::string& node, const ObjectKey& without,
                           bool for_new_pod) const {
  const auto usage = usage_.Find({.name = node});
  if (!usage) return {};
  const auto reserved = for_new_pod ? reservations_.end() : reservations_.find(node);
  const Instant now = clock_.Monotonic();
  absl::int128 cpu = 0;
  absl::int128 memory = 0;
  int64_t count = 0;
  for (const v1::PodOnNode& pod : usage->pods()) {
    if ((for_new_pod && pod.ending()) ||
        (pod.name() == without.name && pod.namespace_() == without.ns))
      continue;
    Reservation more;
    if (reserved != reservations_.end()) {
      const auto found = reserved->second.find(KeyOfShare(pod));
      if (found != reserved->second.end() && now < found->second.until) more = found->second;
    }
    cpu += std::max(pod.cpu_millicores(), more.cpu_millicores);
    memory += std::max(pod.memory_bytes(), more.memory_bytes);
    ++count;
  }
  return {{"cpu", FromAmount(Resource::kCpu, Saturate(cpu))},
          {"memory", FromAmount(Resource::kMemory, Saturate(memory))},
          {"pods", Quantity::FromUnits(count, Notation::kDecimal)}};
}

ResourceList NodeView::HeldForNewPod(const v1::Node& node, const ObjectKey& without,
                                     bool may_be_there) const {
  const std::string& name = node.meta().name();
  const MutexLock lock(mutex_);
  if (may_be_there) return Sum(name, without, /*for_new_pod=*/true);
  if (const auto kept = sums_.find(name); kept != sums_.end()) return kept->second;
  ResourceList sum = Sum(name, {}, /*for_new_pod=*/true);
  // No change would ever remove the entry of a node without pods.
  if (!sum.empty()) sums_[name] = sum;
  return sum;
}

}  // namespace snug::cluster_state
