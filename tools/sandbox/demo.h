#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "tools/sandbox/installation.h"

namespace snug::sandbox {

struct DemoOptions {
  // Files or folders of manifests. Empty means the samples.
  std::vector<std::string> manifests;
  bool keep = false;
  bool real_node = false;
};

// Right-sizes the workloads in a sandbox of its own, and prints progress and the result.
absl::Status RunDemo(const DemoOptions& options, const Installation& installation,
                     const std::stop_token& stop);

}  // namespace snug::sandbox
