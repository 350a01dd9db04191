#pragma once

#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "libs/forecast/sample.h"
#include "libs/os/input_file.h"

// CSV with the columns series, timestamp, cpu_cores and memory_bytes. docs/model.md has the forms.
namespace snug::cli {

// Unpacked.
inline constexpr os::SizeLimit kLargestTrace{.mebibytes = 512, .of = "a trace"};

// An error names the line and the cause, or the limit.
absl::StatusOr<forecast::Recording> ParseTrace(std::string file);
// Line by line.
void WriteTrace(const forecast::Recording& recording,
                absl::FunctionRef<void(absl::string_view)> write);
std::string FormatTrace(const forecast::Recording& recording);

}  // namespace snug::cli
