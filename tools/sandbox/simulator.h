#pragma once

#include <cstdint>
#include <stop_token>

#include "libs/base/address.h"
#include "libs/os/files.h"

namespace snug::sandbox {

// Registers `count` nodes, acts as their kubelets, and serves their pods' usage, until `stop`.
absl::Status SimulateNodes(const os::Path& dir, const Address& metrics_address, int64_t count,
                           const std::stop_token& stop);

}  // namespace snug::sandbox
