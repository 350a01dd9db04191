#include "services/scaler/pods/node_headroom.h"

#include "libs/apis/pod.h"
#include "libs/base/status.h"
#include "libs/planner/actions/resize.h"
#include "libs/resources/pod_totals.h"
#include "libs/telemetry/log.h"

namespace snug::scaler {

absl::StatusOr<PodList> ListPodsOnNode(kube::Client& client, const std::string& node,
                                       const std::stop_token& stop) {
  // Version 0 is answered from the API server's cache, which has an index by node.
  SNUG_ASSIGN_OR_RETURN(
      const JsonDocument list,
      client.Fetch({.path = apis::kPod.Path() + "?resourceVersion=0&fieldSelector=" +
                            http::Escape("spec.nodeName=" + node),
                    .timeout = absl::Seconds(5),
                    .stop = stop}));
  PodList pods;
  for (const Json item : list["items"].Items()) {
    if (absl::StatusOr<v1::Pod> pod = apis::PodFromJson(item); pod.ok())
      pods.push_back(std::make_shared<v1::Pod>(*std::move(pod)));
  }
  return pods;
}

std::optional<ResourceList> ReadLeftOnNode(const Context& context, const v1::Pod& pod,
                                           const std::stop_token& stop) {
  const auto node = context.view.headroom().FindNode(pod.node_name());
  if (!node) return std::nullopt;
  const absl::StatusOr<PodList> list = context.list_pods_on_node(pod.node_name(), stop);
  if (!list.ok()) {
    log::Warning("cannot list a node's pods", {{"node", pod.node_name()}, list.status()});
    return std::nullopt;
  }
  ResourceList left = FromProto(node->allocatable());
  for (const auto& other : *list) {
    if (other->meta().uid() == pod.meta().uid() || other->phase() == v1::POD_PHASE_FINISHED)
      continue;
    // A resize that waits holds nothing yet.
    const bool waits = other->resize_deferred_unix_seconds() != 0;
    for (const auto& [name, request] : ChargedRequests(waits ? planner::AsItRuns(*other) : *other))
      left[name] = left[name] - request;
  }
  return left;
}

}  // namespace snug::scaler
