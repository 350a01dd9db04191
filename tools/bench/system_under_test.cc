#include "tools/bench/system_under_test.h"

#include <unistd.h>

#include <absl/strings/match.h>

#include "libs/base/status.h"

namespace snug::bench {
namespace {

using sandbox::Process;

constexpr std::array kPeerPrograms{"recommender", "updater", "admission-controller"};

// An account in Snug's namespace, since the audit log has the writes of those.
absl::StatusOr<os::Path> WritePeerKubeconfig(const sandbox::Sandbox& sandbox) {
  const sandbox::Kubectl& kubectl = sandbox.kubectl();
  SNUG_RETURN_IF_ERROR(kubectl.Apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: peer, namespace: snug-system}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: peer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
 subjects: [{kind: ServiceAccount, name: peer, namespace: snug-system}]}
)"));
  SNUG_ASSIGN_OR_RETURN(const std::string token, kubectl.Run({"create", "token", "peer", "-n",
                                                              "snug-system", "--duration=24h"}));
  // No service of Snug's runs in the peer's sandbox, so one's kubeconfig is free.
  SNUG_RETURN_IF_ERROR(os::WriteFile(sandbox.dir() / "pki/scaler.token", token));
  return sandbox.dir() / "pki/scaler.kubeconfig";
}

// The generated fleet takes the place of the watcher's lists and watches.
void FeedInPlaceOfWatching(const Fleet& fleet, Process& watcher) {
  std::vector<std::string>& argv = watcher.command.argv;
  argv.front() = sandbox::Installation::OfThisProgram().Program("bench");
  argv.insert(argv.begin() + 1, {"feed", absl::StrCat("--pods=", fleet.pods),
                                 absl::StrCat("--namespaces=", fleet.namespaces)});
}

}  // namespace

absl::StatusOr<SystemUnderTest> Snug(Testbed& testbed) {
  const Plan& plan = testbed.plan();
  const sandbox::ProcessTable& table = testbed.sandbox().processes();
  SystemUnderTest snug{.is_snug = true, .admitting = {"mutator-0", "nats"}};
  SNUG_ASSIGN_OR_RETURN(snug.processes.emplace_back(), table.Find("nats"));
  for (const std::string service : sandbox::kServices) {
    SNUG_ASSIGN_OR_RETURN(Process process, table.Find(service + "-0"));
    std::vector<std::string>& argv = process.command.argv;
    std::erase_if(
        argv, [](const std::string& flag) { return absl::StartsWith(flag, "--prometheus-url="); });
    if (plan.generated) argv.emplace_back("--dry-run");
    if (service == "watcher") {
      argv.push_back("--usage-interval=" + absl::FormatDuration(plan.interval));
      if (plan.generated) FeedInPlaceOfWatching(plan.fleet, process);
    }
    snug.processes.push_back(std::move(process));
  }
  SNUG_ASSIGN_OR_RETURN(
      snug.webhook_url,
      testbed.sandbox().kubectl().Run({"get", "mutatingwebhookconfiguration", "snug-mutator", "-o",
                                       "jsonpath={.webhooks[0].clientConfig.url}"}));
  return snug;
}

absl::Status CheckPeerDir(const os::Path& dir) {
  for (const char* program : kPeerPrograms) {
    if (access((dir / program).c_str(), X_OK) != 0)
      return os::ErrnoStatus("--peer-dir: " + (dir / program).string());
  }
  return absl::OkStatus();
}

absl::StatusOr<SystemUnderTest> Peer(Testbed& testbed) {
  const sandbox::Sandbox& sandbox = testbed.sandbox();
  SNUG_RETURN_IF_ERROR(
      sandbox.kubectl().Run({"delete", "mutatingwebhookconfiguration", "snug-mutator"}).status());
  SNUG_ASSIGN_OR_RETURN(const os::Path kubeconfig, WritePeerKubeconfig(sandbox));
  const std::string port = absl::StrCat(testbed.ReservePort());
  const std::string tls = sandbox.dir() / "pki/tls";
  const std::string interval = absl::FormatDuration(testbed.plan().interval);
  const std::map<std::string, std::vector<std::string>> flags = {
      {"recommender", {"--recommender-interval=" + interval}},
      {"updater", {"--updater-interval=" + interval}},
      {"admission-controller",
       {"--port=" + port, "--register-by-url", "--webhook-address=https://127.0.0.1",
        "--webhook-port=" + port, "--client-ca-file=" + tls + ".crt",
        "--tls-cert-file=" + tls + ".crt", "--tls-private-key=" + tls + ".key"}}};

  SystemUnderTest peer{.admitting = {"admission-controller"},
                       .webhook_url = "https://127.0.0.1:" + port};
  for (const char* program : kPeerPrograms) {
    const std::string address = absl::StrCat("127.0.0.1:", testbed.ReservePort());
    std::vector<std::string> argv = {std::filesystem::absolute(testbed.plan().peer_dir) / program,
                                     "--kubeconfig=" + kubeconfig.string(), "--address=" + address};
    std::ranges::copy(flags.at(program), std::back_inserter(argv));
    peer.processes.push_back({.name = program,
                              .command = {.argv = argv},
                              .ready_url = "http://" + address + "/health-check"});
  }
  return peer;
}

absl::StatusOr<absl::Duration> Start(const Testbed& testbed, SystemUnderTest& system) {
  const sandbox::ProcessTable& table = testbed.sandbox().processes();
  std::error_code nothing_there;
  std::filesystem::remove_all(testbed.sandbox().dir() / "nats/jetstream", nothing_there);

  const Instant started = Instant::Now();
  for (Process& process : system.processes) {
    SNUG_ASSIGN_OR_RETURN(process, table.Start(process));
  }
  http::Client client;
  for (const Process& process : system.processes) {
    SNUG_RETURN_IF_ERROR(
        testbed.Await(process.name, absl::Milliseconds(20), [&]() -> absl::StatusOr<bool> {
          if (!process.IsAlive())
            return absl::InternalError("it exited; see " + table.LogOf(process.name).string());
          return client.Send({.url = process.ready_url}).value_or(http::Response()).status == 200;
        }));
  }
  return Instant::Now() - started;
}

}  // namespace snug::bench
