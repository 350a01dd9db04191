#pragma once

#include <string>
#include <vector>

#include "libs/kube/yaml.h"

// Finds and splits manifests as `kubectl -f` does.
namespace snug::kube {

// JSON objects for as long as they last, and the rest as YAML.
struct ManifestDocuments {
  struct JsonText {
    size_t line = 0;
    // It is valid.
    std::string text;
  };

  std::vector<JsonText> json;
  std::vector<YamlNode::Pointer> yaml;
};

// An error names the line and the cause, or the limit.
absl::StatusOr<ManifestDocuments> SplitManifests(std::string text, InputBudget& budget);

// In order of name, and without those in its folders. An error begins with a path.
absl::StatusOr<std::vector<os::Path>> ManifestFilesIn(const os::Path& folder);

}  // namespace snug::kube
