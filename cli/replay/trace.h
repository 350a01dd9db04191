#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "libs/forecast/sample.h"

// CSV with the columns series, timestamp, cpu_cores and memory_bytes. docs/model.md has the forms.
namespace snug::cli {

// An error names the line and the cause.
absl::StatusOr<forecast::Recording> ParseTrace(absl::string_view text);
std::string FormatTrace(const forecast::Recording& recording);

}  // namespace snug::cli
