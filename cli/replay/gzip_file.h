#pragma once

#include <string>

#include <absl/status/statusor.h>

namespace snug::cli {

// Unpacks the file if it is gzip, whatever its name.
absl::StatusOr<std::string> ReadMaybeGzipped(const std::string& path);
// Packs the content if the name ends in ".gz".
absl::Status WriteMaybeGzipped(const std::string& path, absl::string_view content);

}  // namespace snug::cli
