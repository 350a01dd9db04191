#include "libs/planner/bounds/node.h"

#include <algorithm>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/selector.h"
#include "libs/workloads/kinds.h"

namespace snug::planner {
namespace {

ResourceList LeftByDaemons(const v1::Node& node, const Nodes& nodes, const v1::Pod& pod) {
  ResourceList left = FromProto(node.allocatable());
  for (const auto& daemon : nodes.daemon_sets) {
    const bool own = pod.meta().namespace_() == daemon->meta().namespace_() &&
                     workloads::IsSame(pod.meta().controller(), workloads::RefOf(*daemon));
    if (own || !AllowsOnceHealthy(daemon->placement(), node)) continue;
    for (const auto& [name, request] : daemon->pod_requests())
      left[name] = left[name] - FromProto(request);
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

Ceilings NodeCeilings(const ResourceList& left, const std::string& source) {
  Ceilings ceilings;
  for (const Resource resource : kResources) {
    if (left.contains(NameOf(resource)))
      ceilings.push_back({.resource = resource,
                          .most = left.at(NameOf(resource)),
                          .reason = Reason::kNodeSize,
                          .source = source});
  }
  return ceilings;
}

}  // namespace

Ceilings CeilingsOf(const Nodes& nodes, const Growth& growth) {
  const v1::Pod& pod = *growth.wanted;
  const bool placed = !pod.node_name().empty();
  // A DaemonSet makes each pod for one node that exists.
  if (!placed && !IsOrIsNamedAfter(pod.meta().controller(), workloads::kDaemonSet) &&
      !nodes.largest_to_come.empty())
    return NodeCeilings(nodes.largest_to_come, "--max-node-size");
  const ResourceList wanted = ChargedRequests(pod);
  Ceilings best;
  std::optional<double> best_fit;
  for (const auto& node : nodes.nodes) {
    if (placed ? node->meta().name() != pod.node_name()
               : !AllowsOnceHealthy(pod.placement(), *node))
      continue;
    const ResourceList left = LeftByDaemons(*node, nodes, pod);
    const double fit = Fit(wanted, left);
    if (node->allocatable().empty() || fit <= best_fit) continue;
    best = NodeCeilings(left, "node " + node->meta().name());
    best_fit = fit;
    if (fit >= 1) break;
  }
  return best;
}

void TakeWhatIsLeftOnNode(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (pod.resize_deferred_unix_seconds() == 0 || !inputs.left_on_node) return;
  Ceilings ceilings;
  for (const Resource resource : kResources) {
    ceilings.push_back({.resource = resource,
                        .most = FindOrZero(*inputs.left_on_node, NameOf(resource)),
                        .reason = Reason::kNodeFull,
                        .source = "node " + pod.node_name()});
  }
  const v1::Pod actual = AsItRuns(pod);
  Draft part = draft;
  StayWithin(ceilings, inputs.limit_ranges, actual, part);
  // With nothing to gain, the whole request stays with the kubelet, which keeps trying.
  if (!Grows(actual, part.pod) || !Resizes(draft.pod, part.pod)) return;
  RememberShortfall(actual, draft.pod, part.pod);
  part.facts.urgent = true;
  part.Note({ReportsActivity(pod) ? Reason::kWokeUp : Reason::kRescued, "",
             "the pod takes as much as fits"});
  // The kubelet has yet to look at the part that was asked for.
  if (!Resizes(pod, part.pod)) {
    part.StartOver(part.pod);
    part.Note({Reason::kNotRunning, "", "a resize is under way"});
  }
  draft = std::move(part);
}

}  // namespace snug::planner
