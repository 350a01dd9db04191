#include "services/scaler/pods/node_headroom.h"

#include "libs/apis/pod.h"
#include "libs/planner/actions/resize.h"
#include "libs/resources/pod_totals.h"

namespace snug::scaler {

std::optional<ResourceList> ReadLeftOnNode(const Context& context, const v1::Pod& pod,
                                           const std::stop_token& stop) {
  const auto node = context.view.headroom().FindNode(pod.node_name());
  if (!node) return std::nullopt;
  // Version 0 is answered from the API server's cache, which has an index by node.
  const absl::StatusOr<JsonDocument> list = context.service.client().Fetch(
      {.path = apis::kPod.Path() + "?resourceVersion=0&fieldSelector=" +
               http::Escape("spec.nodeName=" + pod.node_name()),
       .timeout = absl::Seconds(5),
       .stop = stop});
  if (!list.ok()) {
    log::Warning("cannot list a node's pods", {{"node", pod.node_name()}, list.status()});
    return std::nullopt;
  }
  ResourceList left = FromProto(node->allocatable());
  for (const Json item : (*list)["items"].Items()) {
    const absl::StatusOr<v1::Pod> other = apis::PodFromJson(item);
    if (!other.ok() || other->meta().uid() == pod.meta().uid() ||
        other->phase() == v1::POD_PHASE_FINISHED)
      continue;
    // A resize that waits holds nothing yet.
    const bool waits = other->resize_deferred_unix_seconds() != 0;
    for (const auto& [name, request] : ChargedRequests(waits ? planner::AsItRuns(*other) : *other))
      left[name] = left[name] - request;
  }
  return left;
}

}  // namespace snug::scaler
