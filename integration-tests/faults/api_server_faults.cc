#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "integration-tests/faults/fault_harness.h"

namespace snug::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array kControllers{"kube-controller-manager", "kube-scheduler"};

JsonDocument AskEtcd(const TestCluster& cluster, const std::string& call, const std::string& body) {
  const http::Response response =
      Must(http::Client().Send({.method = "POST",
                                .url = cluster.Flag("kube-apiserver", "--etcd-servers") + call,
                                .body = body}));
  if (response.status != 200) throw std::runtime_error("etcd: " + response.body);
  return Parsed(response.body);
}

Instant Restart(FaultHarness& harness, const std::function<void()>& meanwhile) {
  const auto await_failure = harness.RiseOf("scaler", R"(snug_api_requests_total{code="0"})");
  harness.cluster.Signal("kube-apiserver", SIGKILL);
  await_failure();
  meanwhile();
  harness.cluster.Start("kube-apiserver");
  const Instant ready = Instant::Now();
  // With leader election they would exit and be started again. Here they would live on, and back
  // off for up to a minute after a few outages, in which no pod is made or leaves Pending.
  for (const char* controller : kControllers) {
    harness.cluster.Signal(controller, SIGKILL);
    harness.cluster.Start(controller);
  }
  harness.churn.AwaitMoreSteps(5);
  return ready;
}

// The API server comes back with no history, and only a new list can show that the pods are gone.
Instant DeletePodsBehindItsBack(FaultHarness& harness) {
  const auto await_list = harness.RiseOf("watcher", R"(snug_api_lists_total{kind="pods"})");
  const Instant ready = Restart(harness, [&] {
    for (const std::string& ns : Scene::Shops()) {
      const std::string prefix = absl::StrCat("/registry/pods/", ns, "/web");
      AskEtcd(harness.cluster, "/v3/kv/deleterange",
              absl::StrCat(R"({"key": ")", absl::Base64Escape(prefix + "-"), R"(", "range_end": ")",
                           absl::Base64Escape(prefix + "."), "\"}"));
    }
  });
  await_list();
  return ready;
}

// Returns the new revision.
int64_t RaiseRevision(const TestCluster& cluster) {
  return std::stoll(
      AskEtcd(cluster, "/v3/kv/put", R"({"key": "c3BhcmU="})")["header"]["revision"].String());
}

// As a snapshot of its disk would.
void BackUpEtcd(const TestCluster& cluster) {
  cluster.Signal("etcd", SIGSTOP);
  Await("etcd stands still", [&] {
    return absl::StrContains(
        Must(os::ReadFile(absl::StrCat("/proc/", cluster.Process("etcd").pid, "/status"))),
        "(stopped)");
  });
  fs::copy(cluster.dir() / "data/etcd", cluster.dir() / "data/backup", fs::copy_options::recursive);
  cluster.Signal("etcd", SIGCONT);
}

// The API server then accepts each watch from where it was, and sends nothing.
Instant RestoreEtcd(FaultHarness& harness) {
  // More than the API server makes up for while it starts.
  constexpr int kLostRevisions = 300;
  TestCluster& cluster = harness.cluster;
  BackUpEtcd(cluster);
  int64_t revision = 0;
  for (int lost = 0; lost < kLostRevisions; ++lost) revision = RaiseRevision(cluster);
  // A real restore takes so long that every view is stale, and no write is on its way.
  harness.ExpectPodsAndQuotasServed();
  harness.churn.Stop();

  const auto lists_of = [&](const std::string& process, const apis::Kind& kind) {
    return harness.RiseOf(process, R"(snug_api_lists_total{kind=")" + kind.Id() + "\"}");
  };
  const std::array await_lists{lists_of("watcher", apis::kPod), lists_of("quota-0", apis::kLease),
                               lists_of("mutator-0", apis::kSecret),
                               lists_of("mutator-0", apis::kMutatingWebhook)};
  const Instant ready = Restart(harness, [&] {
    // Their caches are of the lost history too.
    for (const char* controller : kControllers) cluster.Signal(controller, SIGSTOP);
    cluster.Signal("etcd", SIGKILL);
    fs::remove_all(cluster.dir() / "data/etcd");
    fs::rename(cluster.dir() / "data/backup", cluster.dir() / "data/etcd");
    cluster.Start("etcd");
    if (RaiseRevision(cluster) >= revision) throw std::runtime_error("no revision was lost");
    harness.churn.Start();
  });
  for (const auto& await : await_lists) await();
  return ready;
}

// Gives Snug's accounts a priority level without seats or a queue.
constexpr const char* kJail = R"(
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: jail}
spec:
  type: Limited
  limited: {nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: {type: Reject}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: jail}
spec:
  matchingPrecedence: 2
  priorityLevelConfiguration: {name: jail}
  rules:
    - subjects: [{kind: Group, group: {name: "system:serviceaccounts:snug-system"}}]
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
)";

// Such a level still runs one request at a time, so this is a request whose body never ends.
void HoldTheLastSeat(const TestCluster& cluster, const std::stop_token& stop) {
  const os::Command curl{
      .argv = {
          "curl", "--silent", "--http1.1", "--noproxy", "*", "--cacert",
          cluster.dir() / "pki/tls.crt", "--oauth2-bearer",
          std::string(absl::StripAsciiWhitespace(
              os::ReadFile(cluster.dir() / "pki/quota.token").value_or(""))),
          "--header", "Content-Type: application/json", "--request", "POST", "--upload-file", "-",
          cluster.client().server() + "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"}};
  while (!stop.stop_requested()) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    const os::Descriptor reading(ends[0]);
    const os::Descriptor writing(ends[1]);
    const absl::StatusOr<pid_t> pid = os::Spawn(curl, cluster.dir() / "logs/seat.log", reading);
    if (!pid.ok()) return;
    while (waitpid(*pid, nullptr, WNOHANG) == 0) {
      if (!os::Sleep(absl::Milliseconds(20), stop)) kill(*pid, SIGKILL);
    }
  }
}

// For so long that no replica can renew its Lease.
Instant AnswerTooManyRequests(FaultHarness& harness) {
  const auto await_429 = harness.RiseOf("scaler", R"(snug_api_requests_total{code="429"})");
  harness.cluster.Kubectl({"create", "-f", "-"}, kJail);
  {
    const std::jthread holding(std::bind_front(HoldTheLastSeat, std::cref(harness.cluster)));
    await_429();
    Await("the scalers' Leases have lapsed",
          [&] { return harness.cluster.Metric("scaler", "snug_ready") == 0; });
  }
  const Instant released = Instant::Now();
  harness.cluster.Kubectl({"delete", "-f", "-"}, kJail);
  return released;
}

}  // namespace

Faults ApiServerFaults() {
  return {{.name = "API server restarted",
           .strike = [](FaultHarness& harness) { return Restart(harness, [] {}); },
           .stops_api_server = true},
          {.name = "API server has lost deletions",
           .strike = DeletePodsBehindItsBack,
           .stops_api_server = true},
          // The checker could not judge evictions that a restore takes back.
          {.name = "etcd restored",
           .strike = RestoreEtcd,
           .stops_api_server = true,
           .amid_evictions = false},
          {.name = "API server answers 429", .strike = AnswerTooManyRequests}};
}

}  // namespace snug::test
