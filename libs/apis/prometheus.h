#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace snug::apis {

using PrometheusLabels = std::map<std::string, std::string>;

struct PrometheusSeries {
  struct Point {
    absl::Time at;
    double value = 0;
  };

  PrometheusLabels labels;
  std::vector<Point> points;
};

// These read the replies to `query_range`, `query` and `series`. The error is ResourceExhausted if
// a smaller query may succeed, and Unavailable if the server had only a part of its data.
absl::StatusOr<std::vector<PrometheusSeries>> ReadRange(int http_status, absl::string_view body);
absl::StatusOr<std::vector<PrometheusSeries>> ReadInstant(int http_status, absl::string_view body);
absl::StatusOr<std::vector<PrometheusSeries>> ReadSeries(int http_status, absl::string_view body);

// The highest sample of any series, or nothing if there is none. It is NaN
// only if every sample is, since a ratio has such gaps whenever its divisor is zero.
std::optional<double> PeakOf(const std::vector<PrometheusSeries>& range);

}  // namespace snug::apis
