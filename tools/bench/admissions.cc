#include "tools/bench/admissions.h"

#include <absl/strings/match.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "tools/bench/meters.h"

namespace snug::bench {
namespace {

using nlohmann::json;

constexpr int64_t kConnections = 4;

absl::StatusOr<absl::Duration> CpuForAdmitting(const SystemUnderTest& system) {
  absl::Duration total;
  for (const sandbox::Process& process : system.processes) {
    if (!system.admitting.contains(process.name)) continue;
    SNUG_ASSIGN_OR_RETURN(const absl::Duration used, CpuTimeOf(process));
    total += used;
  }
  return total;
}

absl::Status CheckResizes(const http::Response& response) {
  const JsonDocument review = JsonDocument::Parse(response.body).value_or(JsonDocument());
  if (absl::StrContains(apis::ReadBytes(review["response"]["patch"]), "/resources/requests/"))
    return absl::OkStatus();
  return absl::InternalError("the webhook did not size a pod: " + response.body);
}

}  // namespace

std::string ReviewOf(const json& pod) {
  const json kind = {{"group", ""}, {"version", "v1"}, {"kind", "Pod"}};
  const json resource = {{"group", ""}, {"version", "v1"}, {"resource", "pods"}};
  const json request = {
      {"uid", "705ab4f5-6393-11e8-b7cc-42010a800002"},
      {"kind", kind},
      {"requestKind", kind},
      {"resource", resource},
      {"requestResource", resource},
      {"namespace", pod.at("metadata").at("namespace")},
      {"operation", "CREATE"},
      {"userInfo", {{"username", "system:serviceaccount:kube-system:replicaset-controller"}}},
      {"object", pod}};
  return json{
      {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"request", request}}
      .dump();
}

absl::StatusOr<std::vector<std::string>> MakeReviews(const Testbed& testbed) {
  constexpr int64_t kMostWorkloads = 2000;
  const Fleet& fleet = testbed.plan().fleet;
  std::vector<std::string> reviews(
      static_cast<size_t>(std::min(fleet.workloads(), kMostWorkloads)));
  SNUG_RETURN_IF_ERROR(testbed.InParallel(std::ssize(reviews), [&](int64_t index) -> absl::Status {
    const Workload workload = fleet.WorkloadAt(index);
    SNUG_ASSIGN_OR_RETURN(
        const http::Response completed,
        testbed.Send({.method = "POST",
                      .path = apis::kPod.Path({.ns = workload.key.ns}) + "?dryRun=All",
                      .body = NewPod(workload, kReplicas).dump()}));
    json pod = json::parse(completed.body);
    // These are set after admission.
    for (const char* field : {"uid", "creationTimestamp", "generation"})
      pod["metadata"].erase(field);
    pod["status"] = json::object();
    reviews.at(static_cast<size_t>(index)) = ReviewOf(pod);
    return absl::OkStatus();
  }));
  return reviews;
}

absl::Status MeasureAdmissions(const Testbed& testbed, const SystemUnderTest& system,
                               const std::vector<std::string>& reviews, Figures& figures) {
  SNUG_ASSIGN_OR_RETURN(const absl::Duration cpu_before, CpuForAdmitting(system));
  const Instant end = Instant::Now() + testbed.plan().interval / 4;
  std::vector<std::vector<absl::Duration>> by_connection(kConnections);
  const auto send_reviews = [&](int64_t connection) -> absl::Status {
    http::Client client;
    http::Request request{.method = "POST",
                          .url = system.webhook_url,
                          .headers = {"Content-Type: application/json"},
                          .tls = {.insecure = true}};
    for (int64_t next = connection; Instant::Now() < end; next += kConnections) {
      request.body = reviews.at(static_cast<size_t>(next) % reviews.size());
      const Instant sent = Instant::Now();
      SNUG_ASSIGN_OR_RETURN(const http::Response response,
                            Annotate(client.Send(request), "the webhook"));
      const absl::Duration took = Instant::Now() - sent;
      SNUG_RETURN_IF_ERROR(CheckResizes(response));
      by_connection.at(static_cast<size_t>(connection)).push_back(took);
    }
    return absl::OkStatus();
  };
  SNUG_RETURN_IF_ERROR(testbed.InParallel(kConnections, send_reviews));
  SNUG_ASSIGN_OR_RETURN(const absl::Duration cpu_after, CpuForAdmitting(system));
  std::vector<absl::Duration> spans;
  for (const auto& each : by_connection) spans.insert(spans.end(), each.begin(), each.end());
  if (spans.empty()) return absl::InternalError("no review was sent in time");
  figures["admissions_per_cpu_second"] =
      static_cast<double>(spans.size()) / absl::ToDoubleSeconds(cpu_after - cpu_before);
  figures["admission_median_ms"] = PercentileInMillis(spans, 50);
  figures["admission_p99_ms"] = PercentileInMillis(spans, 99);
  figures["review_bytes"] = static_cast<double>(reviews.front().size());
  return absl::OkStatus();
}

}  // namespace snug::bench
