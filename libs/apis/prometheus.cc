#include "libs/apis/prometheus.h"

#include <cmath>

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include "libs/base/json.h"
#include "libs/base/status.h"

namespace snug::apis {

absl::StatusOr<std::vector<PrometheusSeries>> ReadRange(int http_status, absl::string_view body) {
  const JsonDocument reply = JsonDocument::Parse(body).value_or(JsonDocument());
  if (const Json error = reply["error"]) {
    const bool too_large = reply["errorType"].Text() == "timeout" ||
                           absl::StrContains(error.Text(), "too many samples");
    return absl::Status(
        too_large ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInvalidArgument,
        absl::StrCat("Prometheus says: ", error.Text()));
  }
  if (http_status != 200 || reply["data"]["resultType"].Text() != "matrix") {
    return Invalid("Prometheus answered HTTP ", http_status, " without a range of samples");
  }
  std::vector<PrometheusSeries> range;
  for (const Json entry : reply["data"]["result"].Items()) {
    PrometheusSeries& series = range.emplace_back();
    for (const auto& [name, value] : entry["metric"].Members())
      series.labels.emplace(name, value.String());
    for (const Json sample : entry["values"].Items()) {
      const std::vector<Json> time_and_value = sample.Items();
      double seconds = 0;
      double value = 0;
      if (time_and_value.size() != 2 || !absl::SimpleAtod(time_and_value[0].Dump(), &seconds) ||
          !absl::SimpleAtod(time_and_value[1].Text(), &value)) {
        return Invalid("Prometheus answered with a sample that is not a number");
      }
      series.points.push_back({.at = absl::UnixEpoch() + absl::Seconds(seconds), .value = value});
    }
  }
  return range;
}

std::optional<double> PeakOf(const std::vector<PrometheusSeries>& range) {
  std::optional<double> peak;
  for (const PrometheusSeries& series : range) {
    for (const auto& [at, value] : series.points) peak = std::fmax(peak.value_or(value), value);
  }
  return peak;
}

}  // namespace snug::apis
