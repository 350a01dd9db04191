#pragma once

#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "libs/os/input_file.h"

namespace snug::cli {

// Unpacks the file if it is gzip, whatever its name. The limit holds before and after.
absl::StatusOr<std::string> ReadMaybeGzipped(const std::string& path, const os::SizeLimit& limit);

using Write = absl::FunctionRef<void(absl::string_view)>;
// Packs what `produce` writes if the name ends in ".gz".
absl::Status WriteMaybeGzipped(const std::string& path, absl::FunctionRef<void(Write)> produce);

}  // namespace snug::cli
