#include <csignal>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>
#include <absl/time/clock.h>

#include "integration-tests/faults/fault_harness.h"
#include "libs/http/server.h"
#include "tools/sandbox/cluster.h"

namespace snug::test {
namespace {

constexpr const char* kFailedPolls = R"(snug_usage_polls_total{result="error"})";
constexpr const char* kQueries = "snug_prometheus_queries_total";

http::Reply JsonReply(std::string body) {
  return {.content_type = "application/json", .body = std::move(body)};
}

// While `during` runs, the API server passes metrics.k8s.io on to `port`.
Instant WithMetricsApiAt(FaultHarness& harness, int64_t port, const std::function<void()>& during) {
  constexpr apis::Kind kApiService{"apiregistration.k8s.io/v1", "APIService", "apiservices"};
  const ObjectKey key{.name = "v1beta1.metrics.k8s.io"};
  const auto point_at = [&](int64_t target) {
    harness.api.Patch(kApiService, key,
                      absl::StrCat(R"({"spec": {"service": {"port": )", target, "}}}"));
  };
  const int64_t usual = harness.api.Get(kApiService, key)["spec"]["service"]["port"].Int();
  point_at(port);
  during();
  harness.ExpectPodsAndQuotasServed();
  const Instant restored = Instant::Now();
  const auto await_poll = harness.RiseOf("watcher", R"(snug_usage_polls_total{result="ok"})");
  point_at(usual);
  await_poll();
  return restored;
}

// It passes the API server's check of availability, whatever `list` does.
std::unique_ptr<http::Server> FakeMetricsApi(FaultHarness& harness,
                                             std::function<http::Reply()> list) {
  auto server = Must(http::Server::Start({.address = {.host = "127.0.0.1"}, .tls = true},
                                         [list = std::move(list)](const http::Incoming& request) {
                                           return absl::EndsWith(request.path, "/pods")
                                                      ? list()
                                                      : JsonReply("{}");
                                         }));
  Must(server->UseCertificate(Must(sandbox::ReadTls(harness.cluster.dir())).client));
  return server;
}

Instant MetricsApiDown(FaultHarness& harness) {
  sandbox::Ports ports;
  return WithMetricsApiAt(harness, ports.Reserve(), harness.RiseOf("watcher", kFailedPolls));
}

// It answers no poll before the watcher has given up on one.
Instant MetricsApiSlow(FaultHarness& harness) {
  std::atomic<bool> stalled = true;
  const auto server = FakeMetricsApi(harness, [&stalled] {
    for (int wait = 0; wait < 3000 && stalled; ++wait) os::Sleep(absl::Milliseconds(20), {});
    return JsonReply(R"({"kind": "PodMetricsList", "items": []})");
  });
  return WithMetricsApiAt(harness, server->port(),
                          [&, await_failure = harness.RiseOf("watcher", kFailedPolls)] {
                            harness.ExpectPodsAndQuotasServed();
                            await_failure();
                            stalled = false;
                          });
}

std::string NonsenseAbout(const JsonDocument& pods) {
  const std::string now = FormatSeconds(absl::Now());
  const std::pair<std::string, const char*> samples[] = {
      {now, R"({"cpu": "18446744073709551615n", "memory": "400Mi"})"},
      {now, R"({"cpu": "237m", "memory": "7Ei"})"},
      {now, R"({"cpu": "-5", "memory": "NaN"})"},
      {"2999-01-01T00:00:00Z", R"({"cpu": "8", "memory": "8Gi"})"}};
  std::string items = "7";
  for (const Json pod : pods["items"].Items()) {
    if (!absl::StartsWith(KeyOfObject(pod).name, "learned-")) continue;
    for (const auto& [time, usage] : samples) {
      absl::SubstituteAndAppend(
          &items,
          R"(, {"metadata": $0, "timestamp": "$1", "containers": [{"name": "app", "usage": $2}]})",
          pod["metadata"].Dump(), time, usage);
    }
  }
  return R"({"kind": "PodMetricsList", "items": [)" + items + "]}";
}

Instant MetricsApiNonsense(FaultHarness& harness) {
  const JsonDocument pods = harness.api.Get(apis::kPod);
  const auto server = FakeMetricsApi(harness, [&pods, calls = 0]() mutable {
    return JsonReply(++calls % 2 == 0 ? "<html>" : NonsenseAbout(pods));
  });
  return WithMetricsApiAt(
      harness, server->port(),
      [await_skip = harness.RiseOf("watcher", R"(snug_malformed_total{source="usage"})"),
       await_failure = harness.RiseOf("watcher", kFailedPolls)] {
        await_skip();
        await_failure();
      });
}

Instant StartPrometheus(FaultHarness& harness) {
  harness.cluster.Start("prometheus");
  return Instant::Now();
}

Instant PrometheusDown(FaultHarness& harness) {
  const auto await_failure =
      harness.RiseOf("recommender", absl::StrCat(kQueries, R"({result="error"})"));
  harness.cluster.Signal("prometheus", SIGKILL);
  harness.scene.AddScaledWorkload();
  await_failure();
  harness.ExpectPodsAndQuotasServed();
  return StartPrometheus(harness);
}

Instant PrometheusSlow(FaultHarness& harness) {
  const auto await_failure =
      harness.RiseOf("recommender", absl::StrCat(kQueries, R"({result="error"})"));
  harness.cluster.Signal("prometheus", SIGSTOP);
  harness.scene.AddScaledWorkload();
  harness.ExpectPodsAndQuotasServed();
  await_failure();
  harness.cluster.Signal("prometheus", SIGCONT);
  return Instant::Now();
}

Instant PrometheusNonsense(FaultHarness& harness) {
  const auto series = [](const char* value) {
    return absl::Substitute(R"({"status": "success", "data": {"resultType": "matrix", "result": [
        {"metric": {}, "values": [[$0, "$1"]]}]}})",
                            absl::ToUnixSeconds(absl::Now()), value);
  };
  const std::vector<std::string> answers = {
      "<html>",
      R"({"status": "success", "data": 7})",
      series("NaN"),
      series("+Inf"),
      series("-300"),
      series("75").substr(0, 80),
      R"({"warnings": ["a store is down"], )" + series("5").substr(1)};
  harness.cluster.Signal("prometheus", SIGKILL);
  std::atomic<size_t> calls = 0;
  auto server = Must(http::Server::Start(
      {.address = Must(http::AddressOfUrl(harness.cluster.Process("prometheus").ready_url))},
      [&](const http::Incoming&) { return JsonReply(answers[calls++ % answers.size()]); }));
  harness.scene.AddScaledWorkload();
  Await("each answer has been given twice", [&] { return calls >= 2 * answers.size(); });
  harness.ExpectPodsAndQuotasServed();
  server.reset();
  return StartPrometheus(harness);
}

}  // namespace

Faults SourceFaults() {
  return {
      {"metrics API down", MetricsApiDown},         {"metrics API slow", MetricsApiSlow},
      {"metrics API nonsense", MetricsApiNonsense}, {"Prometheus down", PrometheusDown},
      {"Prometheus slow", PrometheusSlow},          {"Prometheus nonsense", PrometheusNonsense}};
}

}  // namespace snug::test
