#include "libs/savings/packer.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/containers.h"

namespace snug::savings {
namespace {

constexpr const char* kPlacement = "its node selector or affinity, or a taint";

// A node autoscaler looks for room for the pod as it is, and the scheduler then for its
// replacement.
apis::CpuAndMemory RequestsToMove(const PlacedPod& pod) {
  return {std::max(pod.requests.cores, pod.replacement.cores),
          std::max(pod.requests.bytes, pod.replacement.bytes)};
}

bool HasRoom(const Room& free, const apis::CpuAndMemory& requests) {
  constexpr double kRoundingError = 1e-9;
  return requests.cores <= free[0] + kRoundingError && requests.bytes <= free[1] && free[2] >= 1;
}

bool IsClosed(const LoadedNode& node) {
  return absl::c_any_of(node.node->taints(),
                        [](const v1::Taint& taint) {
                          return IsPassingTaint(taint.key()) ||
                                 taint.key() == "node.kubernetes.io/unschedulable";
                        }) ||
         absl::c_any_of(node.pods,
                        [](const PlacedPod& each) { return IsTooLargeToJudge(*each.pod); });
}

// Those that follow other pods go after them.
bool MovesBefore(const PlacedPod* a, const PlacedPod* b) {
  const auto rank = [](const PlacedPod& pod) {
    const bool follows =
        pod.needs != nullptr &&
        std::ranges::count(pod.needs->rules, PodRule::Kind::kAffinity, &PodRule::kind) > 0;
    const auto [cores, bytes] = RequestsToMove(pod);
    return std::tuple(!follows, cores, bytes, std::string_view(pod.own->name()));
  };
  return rank(*a) > rank(*b);
}

const char* NameOf(PodRule::Kind kind) {
  if (kind == PodRule::Kind::kSpread) return "its topology spread";
  return kind == PodRule::Kind::kAffinity ? "its pod affinity" : "pod anti-affinity";
}

const std::set<HostPort>& HostPortsOf(const PlacedPod& pod) {
  static const auto* const kNone = new std::set<HostPort>();
  return pod.needs == nullptr ? *kNone : pod.needs->host_ports;
}

bool Clash(const HostPort& a, const HostPort& b) {
  return a.port == b.port && (a.ip.empty() || b.ip.empty() || a.ip == b.ip);
}

Blocker BlockerOf(const PlacedPod& pod, const v1::Node& node, const std::string& why_not) {
  const std::string& home = pod.own->node_name();
  return {
      node.meta().name(),
      {pod.pod->meta().namespace_(), pod.own->name()},
      absl::StrCat(home == node.meta().name() ? "" : "once it has moved here from " + home + ", ",
                   pod.why_stays.empty() ? "the nodes that have room are ruled out by " + why_not
                                         : pod.why_stays)};
}

}  // namespace

Room AllocatableOf(const v1::Node& node) {
  const auto amount = [&](const char* name) {
    const std::optional<Quantity> found = Find(node.allocatable(), name);
    return found ? found->ToDouble() : std::numeric_limits<int32_t>::max();
  };
  return {amount("cpu"), amount("memory"), amount("pods")};
}

void Add(const apis::CpuAndMemory& requests, double times, Room& room) {
  room[0] += times * requests.cores;
  room[1] += times * requests.bytes;
  room[2] += times;
}

Packer::Packer(const std::vector<const LoadedNode*>& nodes, Topology& topology)
    : topology_(topology) {
  for (const LoadedNode* node : nodes) {
    const Room whole = AllocatableOf(*node->node);
    Bin& bin = bins_.emplace_back(Bin{.node = node,
                                      .free = whole,
                                      .other_free = FromProto(node->node->allocatable()),
                                      .is_closed = IsClosed(*node)});
    for (const PlacedPod& pod : node->pods) Charge(pod, pod.requests, bin);
    bin.least_free = std::min(bin.free[0] / whole[0], bin.free[1] / whole[1]);
  }
  std::ranges::sort(bins_, {}, [](const Bin& bin) { return std::pair(bin.least_free, bin.node); });
}

std::vector<const LoadedNode*> Packer::DrainWhatCanGo(const std::stop_token& stop) {
  std::vector<const LoadedNode*> drained;
  for (Bin& bin : std::views::reverse(bins_)) {
    if (stop.stop_requested()) break;
    const bool stays = !bin.node->why_stays.empty() ||
                       absl::c_any_of(bin.pods, [](auto* pod) { return !pod->why_stays.empty(); });
    if (!stays && MovePodsOff(bin, nullptr)) drained.push_back(bin.node);
  }
  return drained;
}

std::vector<Blocker> Packer::FindBlockers(const std::stop_token& stop) {
  std::vector<Blocker> all;
  std::set<ObjectKey> named;
  for (Bin& bin : std::views::reverse(bins_)) {
    if (stop.stop_requested()) break;
    std::vector<Blocker> blockers;
    if (!bin.node->why_stays.empty())
      blockers.push_back({.node = bin.node->node->meta().name(), .why = bin.node->why_stays});
    if (bin.is_gone || !MovePodsOff(bin, &blockers)) continue;
    // One that was moved here in spite of what holds it has been named.
    absl::c_copy_if(blockers, std::back_inserter(all), [&](const Blocker& each) {
      return each.pod.name.empty() || named.insert(each.pod).second;
    });
  }
  return all;
}

void Packer::Charge(const PlacedPod& pod, const apis::CpuAndMemory& requests, Bin& bin) {
  Add(requests, -1, bin.free);
  for (const auto& [name, amount] : pod.other_requests)
    bin.other_free[name] = bin.other_free[name] - amount;
  bin.host_ports.insert(HostPortsOf(pod).begin(), HostPortsOf(pod).end());
  if (!pod.is_daemon) bin.pods.push_back(&pod);
}

void Packer::Credit(const PlacedPod& pod, Bin& bin) {
  Add(RequestsToMove(pod), 1, bin.free);
  for (const auto& [name, amount] : pod.other_requests) bin.other_free[name] += amount;
  for (const HostPort& port : HostPortsOf(pod)) bin.host_ports.erase(bin.host_ports.find(port));
  std::erase(bin.pods, &pod);
}

std::string Packer::WhyNot(const PlacedPod& pod, const std::vector<Domains>& domains,
                           const Bin& bin) {
  const v1::Node& node = *bin.node->node;
  if (!Allows(pod.pod->placement(), node)) return kPlacement;
  if (pod.next_placement != nullptr && !Allows(*pod.next_placement, node))
    return "the node selector or affinity of its template";
  for (const auto& [name, amount] : pod.other_requests) {
    if (FindOrZero(bin.other_free, name) < amount) return "its request for " + name;
  }
  for (const HostPort& own : HostPortsOf(pod)) {
    if (absl::c_any_of(bin.host_ports, std::bind_front(Clash, std::cref(own))))
      return "its host port " + own.port;
  }
  for (const VolumeReach* reach : pod.volumes) {
    if (!reach->Covers(node)) return "the node affinity of its volume";
  }
  for (const Domains& each : domains) {
    if (!each.Allow(node)) return NameOf(each.kind);
  }
  return "";
}

// Failing a node that would take it, the first that has its CPU and memory, and if possible
// its placement.
Packer::Target Packer::TargetFor(const PlacedPod& pod) {
  const std::vector<Domains> domains = topology_.DomainsFor(pod);
  const apis::CpuAndMemory requests = RequestsToMove(pod);
  Target first;
  for (Bin& bin : bins_) {
    if (bin.is_gone || bin.is_closed || !HasRoom(bin.free, requests)) continue;
    std::string why_not = WhyNot(pod, domains, bin);
    if (why_not.empty()) return {&bin};
    if (first.bin == nullptr || (first.why_not == kPlacement && why_not != kPlacement))
      first = {&bin, std::move(why_not)};
  }
  return first;
}

bool Packer::MovePodsOff(Bin& from, std::vector<Blocker>* blockers) {
  SetGone(from, true);
  std::ranges::sort(from.pods, MovesBefore);
  std::vector<std::pair<const PlacedPod*, Bin*>> moved;
  for (const PlacedPod* pod : from.pods) {
    const auto [to, why_not] = TargetFor(*pod);
    if (to == nullptr || (blockers == nullptr && !why_not.empty())) break;
    if (blockers != nullptr && !(pod->why_stays.empty() && why_not.empty()))
      blockers->push_back(BlockerOf(*pod, *from.node->node, why_not));
    Charge(*pod, RequestsToMove(*pod), *to);
    topology_.Move(*pod, *to->node->node);
    moved.emplace_back(pod, to);
  }
  if (moved.size() == from.pods.size()) return true;
  for (const auto& [pod, to] : moved) {
    Credit(*pod, *to);
    topology_.Move(*pod, *from.node->node);
  }
  SetGone(from, false);
  return false;
}

void Packer::SetGone(Bin& bin, bool is_gone) {
  bin.is_gone = is_gone;
  topology_.SetGone(*bin.node->node, is_gone);
}

}  // namespace snug::savings
