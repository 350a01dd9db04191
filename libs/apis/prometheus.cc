#include "libs/apis/prometheus.h"

#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include "libs/base/json.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

// Only Prometheus' timeout has an error type of its own.
bool IsTooLarge(Json reply) {
  // The words of Prometheus, Thanos, Cortex, Mimir and VictoriaMetrics, which names its flag.
  constexpr absl::string_view kLimits[] = {"too many samples",
                                           "exceeded series limit",
                                           "exceeded chunks limit",
                                           "the query hit the",
                                           "err-mimir-max-",
                                           "-search.max",
                                           "not enough memory for processing"};
  const auto says = [&](absl::string_view words) {
    return absl::StrContains(reply["error"].Text(), words);
  };
  return reply["errorType"].Text() == "timeout" ||
         (absl::c_any_of(kLimits, says) && !says("-search.maxConcurrentRequests"));
}

// Prometheus 2.48 and later also warn of what may be a mistake in the query.
bool IsPartial(Json reply) {
  return reply["isPartial"].Bool() || absl::c_any_of(reply["warnings"].Items(), [](Json warning) {
           return !absl::StartsWith(warning.Text(), "PromQL ");
         });
}

absl::StatusOr<JsonDocument> ReadReply(int http_status, absl::string_view body) {
  constexpr int kUriTooLong = 414;
  JsonDocument reply = JsonDocument::Parse(body).value_or(JsonDocument());
  if (const Json error = reply["error"]) {
    return absl::Status(IsTooLarge(reply.root()) ? absl::StatusCode::kResourceExhausted
                                                 : absl::StatusCode::kInvalidArgument,
                        // Google's server gives an object.
                        absl::StrCat("Prometheus says: ", error.Text(), error["message"].Text()));
  }
  if (http_status == kUriTooLong)
    return absl::ResourceExhaustedError("the query is too long for Prometheus");
  // Such an answer may quote the request, with its secrets.
  if (http_status == 401 || http_status == 403) {
    return Invalid("Prometheus answered HTTP ", http_status,
                   ": credentials or a tenant's header are missing, wrong or expired");
  }
  // The warnings name stores and their labels, which are not for every user to read.
  if (IsPartial(reply.root()))
    return absl::UnavailableError("Prometheus answered in part, as when one of its stores is down");
  return reply;
}

PrometheusLabels ReadLabels(Json object) {
  PrometheusLabels labels;
  for (const auto& [name, value] : object.Members()) labels.emplace(name, value.String());
  return labels;
}

absl::StatusOr<std::vector<PrometheusSeries>> ReadSamples(int http_status, absl::string_view body,
                                                          bool is_range) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument reply, ReadReply(http_status, body));
  if (http_status != 200 || reply["data"]["resultType"].Text() != (is_range ? "matrix" : "vector"))
    return Invalid("Prometheus answered HTTP ", http_status, " without a range of samples");
  std::vector<PrometheusSeries> range;
  for (const Json entry : reply["data"]["result"].Items()) {
    PrometheusSeries& series = range.emplace_back();
    series.labels = ReadLabels(entry["metric"]);
    for (const Json sample : is_range ? entry["values"].Items() : std::vector{entry["value"]}) {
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

}  // namespace

absl::StatusOr<std::vector<PrometheusSeries>> ReadRange(int http_status, absl::string_view body) {
  return ReadSamples(http_status, body, /*is_range=*/true);
}

absl::StatusOr<std::vector<PrometheusSeries>> ReadInstant(int http_status, absl::string_view body) {
  return ReadSamples(http_status, body, /*is_range=*/false);
}

absl::StatusOr<std::vector<PrometheusSeries>> ReadSeries(int http_status, absl::string_view body) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument reply, ReadReply(http_status, body));
  // Go writes an empty list as null, if it was never made.
  if (http_status != 200 || reply["status"].Text() != "success" ||
      (reply["data"] && !reply["data"].IsArray()))
    return Invalid("Prometheus answered HTTP ", http_status, " without a list of series");
  std::vector<PrometheusSeries> all;
  for (const Json entry : reply["data"].Items()) all.push_back({.labels = ReadLabels(entry)});
  return all;
}

std::optional<double> PeakOf(const std::vector<PrometheusSeries>& range) {
  std::optional<double> peak;
  for (const PrometheusSeries& series : range) {
    for (const auto& [at, value] : series.points) peak = std::fmax(peak.value_or(value), value);
  }
  return peak;
}

}  // namespace snug::apis
