#pragma once

#include <optional>

#include "services/scaler/context.h"

namespace snug::scaler {

// What the other pods leave of the pod's node. They may be in any namespace, so this is a fresh
// read. Nothing if it fails, which is logged.
std::optional<ResourceList> ReadLeftOnNode(const Context& context, const v1::Pod& pod,
                                           const std::stop_token& stop);

}  // namespace snug::scaler
