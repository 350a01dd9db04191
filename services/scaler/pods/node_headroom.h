#pragma once

#include <optional>

#include "libs/kube/client.h"
#include "services/scaler/context.h"

namespace snug::scaler {

// Leaves out the pods that cannot be read.
absl::StatusOr<PodList> ListPodsOnNode(kube::Client& client, const std::string& node,
                                       const std::stop_token& stop);

// What the other pods leave of the pod's node. Nothing if they cannot be listed, which is logged.
std::optional<ResourceList> ReadLeftOnNode(const Context& context, const v1::Pod& pod,
                                           const std::stop_token& stop);

}  // namespace snug::scaler
