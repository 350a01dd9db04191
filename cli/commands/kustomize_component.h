#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>

#include "cli/cluster/names.h"
#include "libs/os/files.h"

namespace snug::cli {

struct PatchFile {
  Name target;
  // A strategic merge patch without a namespace, or a JSON patch, in YAML.
  std::string text;
};

// Writes a file for each patch, and a kustomization that lists these and the earlier ones. Each
// goes by kind and name alone, as a base may get its namespace after its components have been
// applied.
absl::Status WriteComponent(const os::Path& folder, const std::vector<PatchFile>& patches);

}  // namespace snug::cli
