#pragma once

#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "snug/v1/pod.pb.h"

namespace snug::apis {

// By container name. The empty name stands for all that are not named.
using Runtimes = std::map<std::string, v1::Runtime>;

// Reads `snug.dev/runtime`: "jvm", "go", "node", "dotnet" or "none", or a list such as
// "app=jvm,proxy=none".
absl::StatusOr<Runtimes> ParseRuntimes(absl::string_view text);

// The container's hint, unless `runtimes` says otherwise. A heap setting stands only if it is of
// the runtime that is named.
v1::RuntimeHint HintWith(const Runtimes& runtimes, const v1::Container& container);

}  // namespace snug::apis
