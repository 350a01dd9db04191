#pragma once

#include <optional>

#include <absl/status/statusor.h>

namespace snug::apis {

// The highest sample of any series in a `query_range` reply, or nothing if it has none. It is NaN
// only if every sample is, since a ratio has such gaps whenever its divisor is zero.
absl::StatusOr<std::optional<double>> PeakOfRange(int http_status, absl::string_view body);

}  // namespace snug::apis
