#pragma once

#include <cstdint>
#include <stop_token>

#include "libs/base/address.h"
#include "libs/kube/client.h"
#include "libs/os/files.h"

namespace snug::sandbox {

// The simulated kubelets serve any node that is there.
absl::Status RegisterNode(kube::Client& client, int64_t number);

// Registers `count` nodes, acts as their kubelets, and serves their pods' usage, until `stop`.
absl::Status SimulateNodes(const os::Path& dir, const Address& metrics_address, int64_t count,
                           const std::stop_token& stop);

}  // namespace snug::sandbox
