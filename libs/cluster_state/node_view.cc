#include "libs/cluster_state/node_view.h"

#include <algorithm>

#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"

namespace snug::cluster_state {
namespace {

constexpr absl::Duration kLongestReservation = absl::Seconds(10);

class Tally {
 public:
  void Add(int64_t cpu_millicores, int64_t memory_bytes) {
    cpu_ += cpu_millicores;
    memory_ += memory_bytes;
    ++pods_;
  }

  ResourceList Amounts() const {
    return {{"cpu", FromAmount(Resource::kCpu, Saturate(cpu_))},
            {"memory", FromAmount(Resource::kMemory, Saturate(memory_))},
            {"pods", Quantity::FromUnits(pods_, Notation::kDecimal)}};
  }

 private:
  absl::int128 cpu_ = 0;
  absl::int128 memory_ = 0;
  int64_t pods_ = 0;
};

ObjectKey KeyOfShare(const v1::PodOnNode& pod) {
  return {.ns = pod.namespace_(), .name = pod.name()};
}

}  // namespace

planner::Ceilings NodeView::CeilingsFor(const planner::Growth& growth) const {
  const v1::Pod& pod = *growth.wanted;
  const auto all_nodes = pod.node_name().empty() ? nodes_.All() : nullptr;
  const auto own_node = all_nodes ? nullptr : nodes_.objects().Find({.name = pod.node_name()});
  planner::Nodes nodes{.largest_to_come = largest_node_};
  if (all_nodes) nodes.nodes = *all_nodes;
  if (own_node) nodes.nodes = {&own_node, 1};
  nodes.held = [&](const v1::Node& node) {
    return HeldForNewPod(node, KeyOf(pod.meta()), growth.is_replacement).by_all;
  };
  nodes.held_by_daemons = [&](const v1::Node& node) {
    const bool may_be_there = !pod.node_name().empty() || growth.is_replacement;
    return HeldForNewPod(node, KeyOf(pod.meta()), may_be_there).by_daemons;
  };
  nodes.largest_template = [&](const v1::Node& node) {
    int64_t most = 0;
    const auto usage = usage_.Find({.name = node.meta().name()});
    for (const v1::PodOnNode& each : (usage ? *usage : v1::NodeUsage::default_instance()).pods())
      most = std::max(most, each.daemon() ? 0 : each.template_millicores());
    return Quantity::FromMillis(most);
  };
  return CeilingsOf(nodes, growth);
}

std::optional<planner::NodeRoom> NodeView::RoomFor(const v1::Pod& pod) const {
  const auto node = nodes_.objects().Find({.name = pod.node_name()});
  if (!node) return std::nullopt;
  planner::NodeRoom room{.allocatable = FromProto(node->allocatable()),
                         .left = FromProto(node->allocatable())};
  const MutexLock lock(mutex_);
  for (const auto& [name, held] :
       Sum(pod.node_name(), KeyOf(pod.meta()), /*for_new_pod=*/false).by_all)
    room.left[name] = room.left[name] - held;
  return room;
}

bool NodeView::CanBePlaced(const v1::Pod& replacement, const v1::Pod& evicted) const {
  const auto all_nodes = nodes_.All();
  const auto held = [&](const v1::Node& node) {
    return HeldForNewPod(node, KeyOf(evicted.meta()), node.meta().name() == evicted.node_name())
        .by_all;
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
  return full ? PodsOn(node) : std::vector<ObjectKey>();
}

std::vector<ObjectKey> NodeView::PodsOn(const std::string& node) const {
  std::vector<ObjectKey> pods;
  if (const auto usage = usage_.Find({.name = node}))
    std::ranges::transform(usage->pods(), std::back_inserter(pods), KeyOfShare);
  return pods;
}

void NodeView::Reserve(const v1::Pod& planned) {
  const ResourceList requests = ChargedRequests(planned);
  const MutexLock lock(mutex_);
  Reserve(planned, requests);
}

bool NodeView::ReserveIfFree(const v1::Pod& planned) {
  const auto node = nodes_.objects().Find({.name = planned.node_name()});
  const ResourceList requests = ChargedRequests(planned);
  const MutexLock lock(mutex_);
  const ResourceList held =
      Sum(planned.node_name(), KeyOf(planned.meta()), /*for_new_pod=*/false).by_all;
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    const std::optional<Quantity> all = node ? Find(node->allocatable(), name) : std::nullopt;
    if (all && FindOrZero(held, name) + FindOrZero(requests, name) > *all) return false;
  }
  Reserve(planned, requests);
  return true;
}

void NodeView::Cancel(const v1::Pod& pod) {
  const MutexLock lock(mutex_);
  const auto reserved = reservations_.find(pod.node_name());
  if (reserved == reservations_.end()) return;
  reserved->second.erase(KeyOf(pod.meta()));
  if (reserved->second.empty()) reservations_.erase(reserved);
}

ResourceList NodeView::Capacity() const {
  const auto all_nodes = nodes_.All();
  const MutexLock lock(mutex_);
  if (capacity_of_.lock() != all_nodes) {
    capacity_.clear();
    for (const auto& node : *all_nodes) AddTo(capacity_, FromProto(node->allocatable()));
    capacity_of_ = all_nodes;
  }
  return capacity_;
}

void NodeView::Reserve(const v1::Pod& planned, const ResourceList& requests) {
  if (planned.node_name().empty()) return;
  const Instant now = clock_.Monotonic();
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

NodeView::Held NodeView::Sum(const std::string& node, const ObjectKey& without,
                             bool for_new_pod) const {
  const auto usage = usage_.Find({.name = node});
  if (!usage) return {};
  const auto reserved = for_new_pod ? reservations_.end() : reservations_.find(node);
  const Instant now = clock_.Monotonic();
  Tally all;
  Tally daemons;
  for (const v1::PodOnNode& pod : usage->pods()) {
    if ((for_new_pod && pod.ending()) ||
        (pod.name() == without.name && pod.namespace_() == without.ns))
      continue;
    Reservation more;
    if (reserved != reservations_.end()) {
      const auto found = reserved->second.find(KeyOfShare(pod));
      if (found != reserved->second.end() && now < found->second.until) more = found->second;
    }
    all.Add(std::max(pod.cpu_millicores(), more.cpu_millicores),
            std::max(pod.memory_bytes(), more.memory_bytes));
    if (pod.daemon()) daemons.Add(pod.cpu_millicores(), pod.memory_bytes());
  }
  return {.by_all = all.Amounts(), .by_daemons = daemons.Amounts()};
}

NodeView::Held NodeView::HeldForNewPod(const v1::Node& node, const ObjectKey& without,
                                       bool may_be_there) const {
  const std::string& name = node.meta().name();
  const MutexLock lock(mutex_);
  if (may_be_there) return Sum(name, without, /*for_new_pod=*/true);
  if (const auto kept = sums_.find(name); kept != sums_.end()) return kept->second;
  Held sum = Sum(name, {}, /*for_new_pod=*/true);
  // No change would ever remove the entry of a node without pods.
  if (!sum.by_all.empty()) sums_[name] = sum;
  return sum;
}

}  // namespace snug::cluster_state
