#include <csignal>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include "integration-tests/faults/fault_harness.h"
#include "libs/bus/subjects.h"

namespace snug::test {
namespace {

constexpr const char* kEpochsOfPods = R"(snug_bus_epochs_total{kind="pods"})";
constexpr const char* kMalformed = R"(snug_malformed_total{source="bus"})";

Instant RestartNats(FaultHarness& harness, bool wipe) {
  const auto await_epoch = harness.RiseOf("watcher", kEpochsOfPods);
  for (const std::string& node : harness.NatsNodes()) harness.cluster.Signal(node, SIGKILL);
  Await("the scalers miss the bus",
        [&] { return harness.cluster.Metric("scaler", "snug_bus_in_sync") == 0; });
  harness.churn.AwaitMoreSteps(10);
  if (wipe) std::filesystem::remove_all(harness.cluster.dir() / "nats");
  const Instant started = Instant::Now();
  for (const std::string& node : harness.NatsNodes()) harness.cluster.Start(node);
  await_epoch();
  return started;
}

JsonDocument JetStreamOf(const FaultHarness& harness, const std::string& node) {
  const std::string url =
      absl::StrReplaceAll(harness.cluster.Process(node).ready_url, {{"/varz", "/jsz"}});
  return Parsed(Must(http::Client().Send({.url = url})).body);
}

Instant KillNode(FaultHarness& harness, const std::string& node) {
  const Instant killed = Instant::Now();
  harness.cluster.Signal(node, SIGKILL);
  harness.churn.AwaitMoreSteps(20);
  return killed;
}

Instant KillLeader(FaultHarness& harness) {
  std::string leader;
  Await("NATS has a leader", [&] {
    leader = JetStreamOf(harness, "nats")["meta_cluster"]["leader"].String();
    return !leader.empty();
  });
  return KillNode(harness, leader);
}

Instant KillHolderOfStreams(FaultHarness& harness) {
  const auto await_epoch = harness.RiseOf("watcher", "snug_bus_epochs_total");
  const Instant killed =
      KillNode(harness, std::ranges::max(harness.NatsNodes(), {}, [&](const std::string& node) {
                 return JetStreamOf(harness, node)["streams"].Int();
               }));
  await_epoch();
  return killed;
}

void StartDeadNodes(FaultHarness& harness) {
  for (const std::string& node : harness.NatsNodes()) {
    if (!harness.cluster.Process(node).IsAlive()) harness.cluster.Start(node);
  }
  // Otherwise the next fault could be the loss of a second node.
  for (const std::string& node : harness.NatsNodes()) {
    Await(node + " is back in the cluster",
          [&] { return !JetStreamOf(harness, node)["meta_cluster"]["leader"].Text().empty(); });
  }
}

// Sends `payload` on every subject that Snug reads, as the services that may, and waits until the
// watcher has noticed the stranger in its stream of pods.
Instant PublishEverywhere(FaultHarness& harness, const std::string& payload) {
  const bus::KindSubjects pods{.instance = "snug", .kind = "pods"};
  const auto watcher = Must(bus::Connection::Open(harness.cluster.BusAccessOf("watcher")));
  const auto scaler = Must(bus::Connection::Open(harness.cluster.BusAccessOf("scaler")));
  const auto await_epoch = harness.RiseOf("watcher", kEpochsOfPods);
  uint64_t epoch = 0;
  Await("the stream of pods is listed", [&] {
    for (const std::string& stream : Must(watcher->StreamNames()))
      epoch = std::max(epoch, pods.EpochOf(stream).value_or(0));
    return epoch != 0;
  });
  const Instant sent = Instant::Now();
  Must(scaler->Publish(pods.TickRequests(), payload));
  Must(scaler->Publish(bus::DecisionSubject("snug", "shop-a"), payload));
  for (const std::string& subject :
       {bus::UsageSubject("snug", "shop-a"), std::string("snug.oom"),
        std::string("snug.state.widgets.1.tick"), pods.Object(epoch, {"shop-a", "stranger"})})
    Must(watcher->Publish(subject, payload));
  await_epoch();
  return sent;
}

Instant PublishGarbage(FaultHarness& harness, size_t bytes) {
  std::vector<std::function<void()>> awaits;
  for (const char* service : {"watcher", "recommender", "scaler"})
    awaits.push_back(harness.RiseOf(service, kMalformed));
  const Instant sent = PublishEverywhere(harness, std::string(bytes, '\xff'));
  for (const auto& await : awaits) await();
  return sent;
}

// The kernel gives each connection to either mutator. A refusal on the same one tells which.
void ShowToEachMutator(const FaultHarness& harness, const std::string& pod) {
  const std::string review = absl::Substitute(
      R"({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1",
      "kind": {"group": "", "version": "v1", "kind": "Pod"}, "operation": "CREATE", "namespace": "$0",
      "resource": {"group": "", "version": "v1", "resource": "pods"}, "object": $1}})",
      Scene::kVisitors, pod);
  const JsonDocument configuration =
      harness.api.Get(apis::kMutatingWebhook, {.name = "snug-mutator"});
  const std::string url = configuration["webhooks"].Items().at(0)["clientConfig"]["url"].String();
  for (const std::string& replica : {harness.VictimOf("mutator"), harness.SurvivorOf("mutator")}) {
    const auto refused = harness.cluster.RiseOf(replica, "snug_refusals_total");
    Await(replica + " reviews the pod", [&] {
      http::Client connection;
      http::Request request{.method = "POST",
                            .url = url,
                            .headers = {"Content-Type: application/json"},
                            .body = review,
                            .tls = {.insecure = true}};
      const std::string answer = Must(connection.Send(request)).body;
      if (!absl::StrContains(answer, R"("allowed":true)"))
        throw std::runtime_error("the pod was not admitted: " + answer);
      request.url = url.substr(0, url.rfind('/'));
      request.body.clear();
      Must(connection.Send(request));
      return refused() > 0;
    });
  }
}

// As much as NATS takes, and then a pod of which the bus would have to carry too much.
Instant SendOversized(FaultHarness& harness) {
  const Instant sent = PublishGarbage(harness, size_t{1} << 20);
  std::string limits = R"("cpu": "0")";
  for (int resource = 0; resource < 1200; ++resource)
    absl::StrAppend(&limits, ",\"", std::string(240, 'p'), "/r", resource, R"(": "0")");
  const auto await_report = harness.RiseOf("watcher", R"(snug_malformed_total{source="api"})");
  const std::string pod = absl::StrReplaceAll(
      VisitorPod("oversized"),
      {{R"("image")", R"("resources": {"limits": {)" + limits + R"(}}, "image")"}});
  harness.api.Create(apis::kPod, Scene::kVisitors, pod);
  await_report();
  // Last, so that the soak's sample sees this peak before a trim takes it.
  ShowToEachMutator(harness, pod);
  return sent;
}

// Field 127 is unknown to every message, and is an unknown type of body to a StateMessage.
Instant PublishFromNewerRelease(FaultHarness& harness) {
  const auto in_watchers = harness.cluster.RiseOf("watcher", kMalformed);
  const auto in_scalers = harness.cluster.RiseOf("scaler", kMalformed);
  const Instant sent = PublishEverywhere(harness, "\xfa\x07\x03new");
  if (in_watchers() != 0 || in_scalers() != 0)
    throw std::runtime_error("an unknown field was counted as malformed");
  return sent;
}

}  // namespace

Faults NatsFaults(int nodes) {
  const std::string name = nodes == 1 ? "NATS" : "NATS cluster";
  Faults faults = {
      {name + " restarted",
       [](FaultHarness& harness) { return RestartNats(harness, /*wipe=*/false); }},
      {name + " wiped", [](FaultHarness& harness) { return RestartNats(harness, /*wipe=*/true); }}};
  if (nodes == 1) return faults;
  faults.push_back({"NATS leader killed", KillLeader, StartDeadNodes});
  faults.push_back({"NATS node with the streams killed", KillHolderOfStreams, StartDeadNodes});
  return faults;
}

Faults MessageFaults() {
  return {{"garbage on the bus", [](FaultHarness& harness) { return PublishGarbage(harness, 2); }},
          {"oversized messages", SendOversized,
           [](FaultHarness& harness) {
             harness.api.Delete(apis::kPod, {Scene::kVisitors, "oversized"});
           }},
          {"a newer release's messages", PublishFromNewerRelease}};
}

}  // namespace snug::test
