#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace snug::sandbox {

// A file or a folder of manifests.
struct ManifestSource {
  std::string path;
  // Of a file, since a pipe can be read only once.
  std::optional<std::string> text;
};

// Refuses what is not YAML or JSON, or is beyond kube::InputBudget, before kubectl can expand it.
absl::StatusOr<std::vector<ManifestSource>> ReadManifests(const std::vector<std::string>& paths,
                                                          const std::stop_token& stop = {});

}  // namespace snug::sandbox
