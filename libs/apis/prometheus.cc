#include "libs/apis/prometheus.h"

#include <cmath>

#include <absl/strings/numbers.h>

#include "libs/base/json.h"
#include "libs/base/status.h"

namespace snug::apis {

absl::StatusOr<std::optional<double>> PeakOfRange(int http_status, absl::string_view body) {
  const JsonDocument reply = JsonDocument::Parse(body).value_or(JsonDocument());
  if (reply["error"]) return Invalid("Prometheus says: ", reply["error"].Text());
  if (http_status != 200 || reply["data"]["resultType"].Text() != "matrix") {
    return Invalid("Prometheus answered HTTP ", http_status, " without a range of samples");
  }
  std::optional<double> peak;
  for (const Json series : reply["data"]["result"].Items()) {
    for (const Json sample : series["values"].Items()) {
      const std::vector<Json> time_and_value = sample.Items();
      double value = 0;
      if (time_and_value.size() != 2 || !absl::SimpleAtod(time_and_value[1].Text(), &value)) {
        return Invalid("Prometheus answered with a sample that is not a number");
      }
      peak = std::fmax(peak.value_or(value), value);
    }
  }
  return peak;
}

}  // namespace snug::apis
