#include "libs/planner/bounds/node.h"

#include <algorithm>

#include "libs/planner/original_size.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/selector.h"
#include "libs/workloads/kinds.h"

namespace snug::planner {
namespace {

ResourceList LeftOn(const v1::Node& node, const ResourceList& held) {
  ResourceList left = FromProto(node.allocatable());
  for (const auto& [name, amount] : held) {
    if (left.contains(name)) left[name] = left[name] - amount;
  }
  return left;
}

// The share of the wanted size that fits, in the resource that is shortest.
double Fit(const ResourceList& wanted, const ResourceList& left) {
  double fit = 1;
  for (const Resource resource : kResources) {
    const double need = FindOrZero(wanted, NameOf(resource)).ToDouble();
    if (need > 0 && left.contains(NameOf(resource)))
      fit = std::min(fit, left.at(NameOf(resource)).ToDouble() / need);
  }
  return fit;
}

void AddCeilings(const ResourceList& amounts, Ceiling ceiling, Ceilings& ceilings) {
  for (const Resource resource : kResources) {
    if (!amounts.contains(NameOf(resource))) continue;
    ceiling.resource = resource;
    ceiling.most = amounts.at(NameOf(resource));
    ceilings.push_back(ceiling);
  }
}

Ceilings SizeCeilings(const ResourceList& left, const std::string& source,
                      const ResourceList& whole, const std::string& whole_source) {
  Ceilings ceilings;
  AddCeilings(left, {.reason = Reason::kNodeSize, .source = source}, ceilings);
  AddCeilings(whole,
              {.of_limits = true,
               .reason = Reason::kNodeSize,
               .source = whole_source,
               .per_container = true},
              ceilings);
  return ceilings;
}

ResourceList LargestLimits(const v1::Pod& pod) {
  ResourceList largest;
  for (const v1::Container& container : pod.containers())
    RaiseTo(largest, FromProto(container.resources().limits()));
  return largest;
}

// A DaemonSet makes each pod for one node that exists.
bool IsDaemon(const v1::Pod& pod) {
  return IsOrIsNamedAfter(pod.meta().controller(), workloads::kDaemonSet);
}

// Nothing if the node has as many pods as it takes.
std::optional<ResourceList> FreeOn(const v1::Node& node, const Nodes& nodes) {
  ResourceList free = LeftOn(node, nodes.held(node));
  if (free.empty() || (free.contains("pods") && !free.at("pods").IsPositive())) return std::nullopt;
  return free;
}

// Growth must not leave a pod Pending that would have run. If it needs a new node anyway, it may as
// well ask for all.
void AddFreeCeilings(const Nodes& nodes, const Growth& growth, Ceilings& ceilings) {
  const v1::Pod& pod = *growth.wanted;
  // A part of a Guaranteed pod's rescue is no better than a short wait for a new node.
  if (!IsDaemon(pod) && growth.trigger == Trigger::kAdmission &&
      (growth.is_replacement || (growth.urgent && QosClassOf(pod) == QosClass::kGuaranteed)))
    return;
  const ResourceList wanted = ChargedRequests(pod);
  std::optional<ResourceList> least;
  Ceilings best;
  std::optional<double> best_fit;
  for (const auto& node : nodes.nodes) {
    const std::optional<ResourceList> free =
        Allows(pod.placement(), *node) ? FreeOn(*node, nodes) : std::nullopt;
    if (!free) continue;
    // Such a node was added for some other pod, which may need all that the templates leave.
    if (IsDaemon(pod) && growth.can_grow_later && !growth.urgent && !growth.is_replacement &&
        nodes.held(*node) == nodes.held_by_daemons(*node)) {
      return AddCeilings(
          ChargedRequests(WithoutGrowth(pod)),
          {.reason = Reason::kNodeFull, .source = "the first pod of node " + node->meta().name()},
          ceilings);
    }
    const double fit = Fit(wanted, *free);
    if (fit >= 1) return;
    if (!least) least = ChargedRequests(WithoutGrowth(pod));
    if (fit <= best_fit || (!IsDaemon(pod) && Fit(*least, *free) < 1)) continue;
    best.clear();
    AddCeilings(*free, {.reason = Reason::kNodeFull, .source = "node " + node->meta().name()},
                best);
    best_fit = fit;
  }
  ceilings.insert(ceilings.end(), best.begin(), best.end());
}

}  // namespace

Ceilings CeilingsOf(const Nodes& nodes, const Growth& growth) {
  const v1::Pod& pod = *growth.wanted;
  const bool placed = !pod.node_name().empty();
  if (!placed && !IsDaemon(pod) && !nodes.largest_to_come.empty())
    return SizeCeilings(nodes.largest_to_come, "--max-node-size", nodes.largest_to_come,
                        "--max-node-size");
  const ResourceList wanted = ChargedRequests(pod);
  const ResourceList limits = LargestLimits(pod);
  ResourceList best;
  std::string source;
  std::optional<double> best_fit;
  ResourceList largest;
  for (const auto& node : nodes.nodes) {
    if (placed ? node->meta().name() != pod.node_name()
               : !AllowsOnceHealthy(pod.placement(), *node))
      continue;
    if (node->allocatable().empty()) continue;
    RaiseTo(largest, FromProto(node->allocatable()));
    ResourceList left = LeftOn(*node, nodes.held_by_daemons(*node));
    // An HPA's new pod has its template's CPU, and a node autoscaler adds no node that the daemons
    // of this one would leave too small for it.
    if (IsDaemon(pod) && left.contains("cpu")) {
      left["cpu"] = std::max(left["cpu"] - nodes.largest_template(*node),
                             std::min(left["cpu"], ChargedRequests(WithoutGrowth(pod))["cpu"]));
    }
    if (const double fit = Fit(wanted, left); fit > best_fit) {
      best = std::move(left);
      source = "node " + node->meta().name();
      best_fit = fit;
    }
    if (best_fit >= 1 && Fit(limits, largest) >= 1) break;
  }
  Ceilings ceilings = SizeCeilings(best, source, largest, placed ? source : "the largest node");
  if (!placed) AddFreeCeilings(nodes, growth, ceilings);
  return ceilings;
}

bool CanBePlaced(const Nodes& nodes, const v1::Pod& replacement, const std::string& own_node) {
  // A pod that has no node loses none.
  if (own_node.empty() || nodes.nodes.empty()) return true;
  const ResourceList wanted = ChargedRequests(replacement);
  const bool is_fixed = IsDaemon(replacement);
  if (!is_fixed && !nodes.largest_to_come.empty() && Fit(wanted, nodes.largest_to_come) >= 1)
    return true;
  return std::ranges::any_of(nodes.nodes, [&](const auto& node) {
    // Only its own node is known to meet what else such a pod needs.
    if ((is_fixed || replacement.hard_to_place()) && node->meta().name() != own_node) return false;
    if (!Allows(replacement.placement(), *node)) return false;
    const std::optional<ResourceList> free = FreeOn(*node, nodes);
    return free && Fit(wanted, *free) >= 1;
  });
}

}  // namespace snug::planner
