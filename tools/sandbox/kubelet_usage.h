#pragma once

#include <stop_token>
#include <string>

#include "libs/base/address.h"
#include "libs/os/files.h"

namespace snug::sandbox {

// Serves what a real kubelet measures as `metrics.k8s.io`, until `stop`.
absl::Status ServeKubeletUsage(const os::Path& dir, const Address& address,
                               const std::string& kubelet_url, const std::stop_token& stop);

}  // namespace snug::sandbox
