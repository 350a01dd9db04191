// What a World does as its scheduler and its node autoscaler. The periods are the defaults of
// Kubernetes' Cluster Autoscaler.

#include <algorithm>
#include <map>

#include <absl/algorithm/container.h>

#include "simulation/world.h"

namespace snug::simulation {
namespace {

using Kind = Happening::Kind;

constexpr Seconds kNodeStartTime = 2 * kMinute;
constexpr Seconds kUnneededTime = 10 * kMinute;
constexpr Seconds kRecheckTime = 5 * kMinute;
constexpr Seconds kLongestDrain = 10 * kMinute;
// One node in this many may be drained in a minute, and always one.
constexpr size_t kNodesPerDrain = 50;

}  // namespace

void World::Schedule() {
  std::vector<Pod*> pods = std::exchange(unscheduled_, {});
  // At the start all come at once, and the large ones first pack as tightly as a cluster that has
  // run for a while.
  if (now_ == start_) {
    std::multimap<int64_t, Pod*, std::greater<>> by_cpu;
    for (Pod* pod : std::exchange(pods, {})) by_cpu.emplace(pod->charged.cpu, pod);
    for (const auto& [cpu, pod] : by_cpu) pods.push_back(pod);
  }
  Amounts pending;
  for (const Pod* pod : pods) pending = pending + pod->charged;
  for (Pod* pod : pods) {
    Node* node = nodes_.BestFor(*pod, now_);
    if (node == nullptr && pod->only_node == nullptr) {
      if (const std::optional<size_t> pool = nodes_.PoolFor(*pod, pending, daemon_templates_)) {
        AddNode(*pool);
        node = nodes_.BestFor(*pod, now_);
      }
    }
    if (node == nullptr)
      pod->owner->meter().NoteObstacle("no node has room, and none can be added");
    node == nullptr ? unscheduled_.push_back(pod) : Bind(*pod, *node);
    pending = pending - pod->charged;
  }
}

bool World::CouldSchedule(const Pod& pod) const {
  if (pod.only_node != nullptr) return nodes_.Takes(*pod.only_node, pod);
  return nodes_.PoolFor(pod, pod.charged, daemon_templates_) ||
         absl::c_any_of(nodes_.all(), [&](const Node& node) { return nodes_.Takes(node, pod); });
}

void World::Bind(Pod& pod, Node& node) {
  pod.node = &node;
  pod.object.set_node_name(node.object.meta().name());
  node.pods.push_back(&pod);
  node.charged = node.charged + pod.charged;
  node.allocated = node.allocated + pod.allocated;
  NoteChange(pod);
}

void World::AddNode(size_t pool) {
  Node& node = nodes_.Add(pool, now_ == start_ ? now_ : now_ + kNodeStartTime);
  changes_.nodes.insert(node.object.meta().name());
  if (hooks_.observe)
    hooks_.observe(*this, {.kind = Kind::kNodeAdded, .detail = node.object.meta().name()});
  for (Controller* daemon_set : daemon_sets_) daemon_set->Cover(node, now_);
}

void World::ScaleDown() {
  std::list<Node>& all = nodes_.all();
  // Another node's pods may be counting on the same room.
  size_t drains = absl::c_any_of(all, [](const Node& node) { return node.draining_since != 0; })
                      ? 0
                      : 1 + (all.size() / kNodesPerDrain);
  for (auto next = all.begin(); next != all.end();) {
    Node& node = *next++;
    if (node.draining_since != 0) {
      Drain(node);
    } else if (node.ready_at > now_ || !nodes_.IsUnderused(node)) {
      node.underused_since = 0;
    } else if (node.underused_since == 0) {
      node.underused_since = now_;
    } else if (drains > 0 && now_ - node.underused_since >= kUnneededTime) {
      node.underused_since = now_ - kUnneededTime + kRecheckTime;
      if (!nodes_.CanDoWithout(node, now_) || !absl::c_all_of(node.pods, [&](const Pod* pod) {
            return pod->only_node != nullptr || CheckBudgets(*pod).ok();
          }))
        continue;
      node.draining_since = now_;
      drains = Drain(node) ? drains - 1 : 0;
    }
  }
}

bool World::Drain(Node& node) {
  for (Pod* pod : std::vector(node.pods)) {
    if (pod->only_node != nullptr || !CheckBudgets(*pod).ok()) continue;
    pod->owner->CountDrain(*pod, now_);
    Tell(Kind::kDrained, *pod);
    short_of_pods_.push_back(pod->owner);
    Delete(*pod);
  }
  // Their replacements take their room before another node is judged.
  ReplaceEvicted();
  if (absl::c_any_of(node.pods, [](const Pod* pod) { return pod->only_node == nullptr; })) {
    if (now_ - node.draining_since >= kLongestDrain) node.draining_since = node.underused_since = 0;
    return false;
  }
  for (const Controller* daemon_set : daemon_sets_) {
    const auto pod = absl::c_find_if(daemon_set->pods(),
                                     [&](const auto& each) { return each->only_node == &node; });
    if (pod != daemon_set->pods().end()) Delete(**pod);
  }
  const std::string name = node.object.meta().name();
  nodes_.Remove(node);
  changes_.nodes.insert(name);
  worth_scheduling_ = true;
  if (hooks_.observe) hooks_.observe(*this, {.kind = Kind::kNodeRemoved, .detail = name});
  return true;
}

// For the minute that ends with this tick.
void World::MeterNodes() {
  const Seconds interval = absl::ToInt64Seconds(outcome_.interval);
  const Seconds point = (now_ - start_) / interval;
  outcome_.nodes.resize(static_cast<size_t>(point) + 1);
  outcome_.nodes.back() +=
      static_cast<double>(std::ssize(nodes_.all()) * kMinute) /
      static_cast<double>(std::min(interval, end_ - start_ - (point * interval)));
  if (absl::Seconds(now_ - start_) < scenario_.warm_up) return;
  for (size_t pool = 0; pool < outcome_.node_hours.size(); ++pool)
    outcome_.node_hours[pool] += static_cast<double>(nodes_.CountOf(pool)) / 60;
}

}  // namespace snug::simulation
