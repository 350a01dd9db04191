#include "simulation/nodes.h"

#include <algorithm>
#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "simulation/controller.h"

namespace snug::simulation {
namespace {

constexpr int64_t kUsualMostPods = 110;

double Share(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
}

bool HasOtherResources(const Node& node, const Pod& pod, std::span<const Pod* const> coming) {
  return absl::c_all_of(pod.other_requests, [&](const auto& request) {
    Quantity sum = request.second;
    for (const Pod* other : node.pods) sum += FindOrZero(other->other_requests, request.first);
    for (const Pod* other : coming) sum += FindOrZero(other->other_requests, request.first);
    return Find(node.object.allocatable(), request.first) >= sum;
  });
}

Amounts ChargedBy(std::span<const Pod* const> pods) {
  Amounts sum;
  for (const Pod* pod : pods) sum = sum + pod->charged;
  return sum;
}

Amounts UseOf(const Pod& pod) {
  Amounts use;
  for (const Container& container : pod.containers) use = use + container.use;
  return use;
}

}  // namespace

Nodes::Nodes(const Scenario& scenario) : scenario_(scenario), counts_(scenario.pools.size()) {
  for (const Pool& pool : scenario.pools) {
    const std::optional<Quantity> pods = Find(pool.node.allocatable(), "pods");
    most_pods_.push_back(pods ? pods->Units() : kUsualMostPods);
    empty_.push_back({.object = pool.node,
                      .pool = empty_.size(),
                      .allocatable = Amounts::Of(pool.node.allocatable())});
  }
}

Node& Nodes::Add(size_t pool, Seconds ready_at) {
  Node& node = nodes_.emplace_back(empty_.at(pool));
  node.ready_at = ready_at;
  node.object.mutable_meta()->set_name(absl::StrCat(scenario_.pools.at(pool).name, "-", added_++));
  ++counts_.at(pool);
  return node;
}

void Nodes::Remove(const Node& node) {
  --counts_.at(node.pool);
  nodes_.remove_if([address = &node](const Node& each) { return &each == address; });
}

bool Nodes::Takes(const Node& node, const Pod& pod, std::span<const Pod* const> coming) const {
  // A resource that the pod does not ask for may be overdrawn.
  const Amounts free = node.allocatable - node.charged - ChargedBy(coming);
  return pod.charged.FitsIn({std::max<int64_t>(free.cpu, 0), std::max<int64_t>(free.memory, 0)}) &&
         node.draining_since == 0 && pod.owner->MayUse(node.pool) &&
         std::ssize(node.pods) + std::ssize(coming) < most_pods_[node.pool] &&
         HasOtherResources(node, pod, coming);
}

Node* Nodes::BestFor(const Pod& pod, Seconds now) {
  if (pod.only_node != nullptr) return Takes(*pod.only_node, pod) ? pod.only_node : nullptr;
  Node* best = nullptr;
  std::pair<bool, double> best_score;
  for (Node& node : nodes_) {
    if (!Takes(node, pod)) continue;
    const Amounts held = node.charged + pod.charged;
    const std::pair score(node.ready_at > now, Share(held.cpu, node.allocatable.cpu) +
                                                   Share(held.memory, node.allocatable.memory));
    if (best != nullptr && score >= best_score) continue;
    best = &node;
    best_score = score;
  }
  return best;
}

// As a node autoscaler does, it takes the newest node for an example of the next.
std::vector<const Pod*> Nodes::DaemonsOf(size_t pool, std::span<const Pod> templates) const {
  std::vector<const Pod*> daemons;
  const auto example = std::ranges::find(nodes_.rbegin(), nodes_.rend(), pool, &Node::pool);
  if (example != nodes_.rend()) {
    absl::c_copy_if(example->pods, std::back_inserter(daemons),
                    [](const Pod* pod) { return pod->only_node != nullptr; });
    return daemons;
  }
  for (const Pod& daemon : templates) {
    if (Takes(empty_[pool], daemon, daemons)) daemons.push_back(&daemon);
  }
  return daemons;
}

std::optional<size_t> Nodes::PoolFor(const Pod& pod, Amounts pending,
                                     std::span<const Pod> daemons) const {
  std::optional<size_t> best;
  std::pair<bool, int64_t> best_score;
  for (size_t pool = 0; pool < counts_.size(); ++pool) {
    if (counts_[pool] >= scenario_.pools[pool].max_nodes) continue;
    const std::vector<const Pod*> beside = DaemonsOf(pool, daemons);
    if (!Takes(empty_[pool], pod, beside)) continue;
    const Amounts room = empty_[pool].allocatable - ChargedBy(beside);
    const bool too_small = !pending.FitsIn(room);
    const std::pair score(too_small, too_small ? -room.cpu : room.cpu);
    if (best && score >= best_score) continue;
    best = pool;
    best_score = score;
  }
  return best;
}

bool Nodes::IsUnderused(const Node& node) const {
  const double share = std::max(Share(node.charged.cpu, node.allocatable.cpu),
                                Share(node.charged.memory, node.allocatable.memory));
  return share < scenario_.scale_down_utilization ||
         absl::c_all_of(node.pods, [](const Pod* pod) { return pod->only_node != nullptr; });
}

bool Nodes::CanDoWithout(const Node& node, Seconds now) const {
  if (counts_[node.pool] <= scenario_.pools[node.pool].min_nodes) return false;
  std::map<const Node*, std::vector<const Pod*>> moved;
  for (const Pod* pod : node.pods) {
    if (pod->only_node != nullptr) continue;
    if (!pod->owner->MayBeDrained()) return false;
    const auto place = absl::c_find_if(nodes_, [&](const Node& other) {
      return &other != &node && other.ready_at <= now && Takes(other, *pod) &&
             Takes(other, *pod, moved[&other]);
    });
    if (place == nodes_.end()) return false;
    moved[&*place].push_back(pod);
  }
  return true;
}

void MeterContention(const Node& node, double hours, Seconds now) {
  Amounts used;
  int64_t cpu_above_requests = 0;
  for (const Pod* pod : node.pods) {
    const Amounts use = UseOf(*pod);
    used = used + use;
    cpu_above_requests += std::max<int64_t>(use.cpu - pod->allocated.cpu, 0);
  }
  const Amounts lacking = used - node.allocatable;
  if (lacking.FitsIn({})) return;
  for (const Pod* pod : node.pods) {
    const Amounts above = UseOf(*pod) - pod->allocated;
    Meter& meter = pod->owner->meter();
    if (lacking.cpu > 0 && above.cpu > 0) {
      meter.Add(&Totals::contended_core_hours,
                Share(lacking.cpu, 1000) * Share(above.cpu, cpu_above_requests) * hours, now);
    }
    if (lacking.memory > 0 && above.memory > 0)
      meter.Add(&Totals::memory_pressure_pod_hours, hours, now);
  }
}

}  // namespace snug::simulation
