#include "libs/resources/node_usage.h"

#include <algorithm>
#include <utility>

#include <absl/numeric/int128.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/first_size.h"
#include "libs/resources/out_of_range.h"
#include "libs/resources/pod_totals.h"

namespace snug {
namespace {

v1::Pod AsAllocated(v1::Pod pod) {
  for (v1::Container& container : *pod.mutable_containers()) {
    // A container that waits to restart has nothing in force, but keeps its allocation.
    if (!container.allocated().empty()) {
      *container.mutable_resources()->mutable_requests() = container.allocated();
    } else if (container.has_in_force()) {
      *container.mutable_resources()->mutable_requests() = container.in_force().requests();
    }
  }
  for (const auto& [name, amount] : pod.pod_allocated()) {
    if (pod.pod_resources().requests().contains(name))
      (*pod.mutable_pod_resources()->mutable_requests())[name] = amount;
  }
  return pod;
}

ResourceList Held(const v1::Pod& pod) {
  const bool is_refused = pod.resize_infeasible() || pod.resize_deferred_unix_seconds() != 0;
  return is_refused ? ChargedRequests(AsAllocated(pod)) : ChargedRequests(pod);
}

std::string IdOf(const std::string& ns, const std::string& name) {
  return absl::StrCat(ns, "/", name);
}

}  // namespace

bool HoldsRoom(const v1::Pod& pod) {
  return !pod.node_name().empty() && pod.phase() != v1::POD_PHASE_FINISHED;
}

v1::PodOnNode ShareOf(const v1::Pod& pod) {
  // Such a request overflows in the scheduler, so the pod can run without holding that much. To
  // count it would stop the growth of every other pod on the node.
  const ResourceList held = HasSizeOutOfRange(pod) ? Held(WithoutSizesOutOfRange(pod)) : Held(pod);
  v1::PodOnNode share;
  share.set_namespace_(pod.meta().namespace_());
  share.set_name(pod.meta().name());
  share.set_cpu_millicores(FindOrZero(held, "cpu").Millis());
  share.set_memory_bytes(FindOrZero(held, "memory").Units());
  if (const int64_t first =
          HasSizeOutOfRange(pod) ? 0 : FirstTotal(pod, Resource::kCpu, &Size::request).Millis();
      first > share.cpu_millicores())
    share.set_template_millicores(first);
  share.set_ending(pod.meta().deleting());
  share.set_daemon(pod.meta().controller().kind() == "DaemonSet");
  return share;
}

void NodeLedger::Put(const v1::Pod& pod) {
  std::string id = IdOf(pod.meta().namespace_(), pod.meta().name());
  // A pod may have been replaced by a namesake on another node.
  if (const auto old = pods_.find(id);
      old != pods_.end() && (!HoldsRoom(pod) || *old->second.node != pod.node_name()))
    Erase({.ns = pod.meta().namespace_(), .name = pod.meta().name()});
  if (!HoldsRoom(pod)) return;

  const v1::PodOnNode held = ShareOf(pod);
  auto& [node, on_node] = *nodes_.try_emplace(pod.node_name()).first;
  const Share share{.node = &node,
                    .cpu_millicores = held.cpu_millicores(),
                    .memory_bytes = held.memory_bytes(),
                    .template_millicores = held.template_millicores(),
                    .ending = held.ending(),
                    .daemon = held.daemon()};
  const auto [entry, is_new] = pods_.try_emplace(std::move(id));
  if (is_new) on_node.push_back(&*entry);
  if (std::exchange(entry->second, share) != share) changed_.insert(node);
}

void NodeLedger::Erase(const ObjectKey& pod) {
  const auto entry = pods_.find(IdOf(pod.ns, pod.name));
  if (entry == pods_.end()) return;
  const auto node = nodes_.find(*entry->second.node);
  changed_.insert(node->first);
  std::erase(node->second, &*entry);
  if (node->second.empty()) nodes_.erase(node);
  pods_.erase(entry);
}

void NodeLedger::Clear() {
  for (const auto& [node, on_node] : nodes_) changed_.insert(node);
  nodes_.clear();
  pods_.clear();
}

std::set<std::string> NodeLedger::TakeChanged() { return std::exchange(changed_, {}); }

std::optional<v1::NodeUsage> NodeLedger::UsageOf(const std::string& node) const {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return std::nullopt;
  std::vector<const Pods::value_type*> pods = found->second;
  std::ranges::sort(pods, [](const auto* a, const auto* b) { return a->first < b->first; });

  v1::NodeUsage usage;
  usage.mutable_meta()->set_name(node);
  for (size_t i = 0; i < pods.size(); ++i) {
    const auto& [id, share] = *pods[i];
    if (i <= kMostListed) usage.add_pods();
    v1::PodOnNode& entry = *usage.mutable_pods()->rbegin();
    entry.set_cpu_millicores(Saturate(absl::int128(entry.cpu_millicores()) + share.cpu_millicores));
    entry.set_memory_bytes(Saturate(absl::int128(entry.memory_bytes()) + share.memory_bytes));
    if (i >= kMostListed) continue;
    entry.set_namespace_(id.substr(0, id.find('/')));
    entry.set_name(id.substr(id.find('/') + 1));
    entry.set_template_millicores(share.template_millicores);
    entry.set_ending(share.ending);
    entry.set_daemon(share.daemon);
  }
  return usage;
}

}  // namespace snug
