#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "libs/base/address.h"
#include "libs/os/files.h"

namespace snug::sandbox {

// Serves what a real kubelet measures as `metrics.k8s.io` and as /metrics/cadvisor, until `stop`.
absl::Status ServeKubeletUsage(const os::Path& dir, const Address& address,
                               const std::string& kubelet_url, const std::stop_token& stop);

// cAdvisor counts kills by the cgroup that the kernel's log names. That is the host's path, which
// it does not know in a cgroup namespace, so it counts none. This puts in the kernel's own count,
// from the node's cgroups below `roots`.
std::string WithKernelsKillCounts(absl::string_view metrics, const std::vector<os::Path>& roots);

}  // namespace snug::sandbox
