#pragma once

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <nlohmann/json_fwd.hpp>

namespace snug::cli {

// The object is a mapping with a kind. `place` is such as "shop.yaml: line 12".
using TakeManifest =
    absl::FunctionRef<absl::Status(nlohmann::json& object, const std::string& place)>;

// Hands over each object in the files and folders, and each item of a list, as the JSON that
// kubectl would send. Every error begins with the place.
absl::Status ForEachManifest(const std::vector<std::string>& paths, TakeManifest take);

}  // namespace snug::cli
