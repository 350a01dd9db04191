#include "tools/sandbox/cluster.h"

#include <absl/strings/escaping.h>
#include <absl/strings/substitute.h>
#include <absl/time/clock.h>

#include "libs/base/status.h"
#include "libs/bus/login.h"

namespace snug::sandbox {
namespace {

std::string Loopback(uint16_t port) { return absl::StrCat("127.0.0.1:", port); }
std::string Http(uint16_t port, absl::string_view path = "") {
  return absl::StrCat("http://", Loopback(port), path);
}
std::string Https(uint16_t port, absl::string_view path = "") {
  return absl::StrCat("https://", Loopback(port), path);
}

}  // namespace

Cluster::Cluster(os::Path dir, Installation installation, Options options)
    : dir_(std::move(dir)), installation_(std::move(installation)), options_(std::move(options)) {}

absl::Status Cluster::FindTools() {
  SNUG_ASSIGN_OR_RETURN(tools_["nats-server"], Nats::FindServer(installation_));
  for (const char* name : {"etcd", "prometheus", "kube-apiserver", "kube-controller-manager",
                           "kube-scheduler", "kubectl"}) {
    SNUG_ASSIGN_OR_RETURN(tools_[name], installation_.FindTool(name));
  }
  return options_.real_node ? Annotate(installation_.CanRunRealNode(), "--real-node")
                            : absl::OkStatus();
}

absl::Status Cluster::WriteFiles() const {
  const absl::Time now = absl::Now();
  for (const std::string name : {"tls", "service-accounts"}) {
    // The last is where pods find the API server.
    SNUG_ASSIGN_OR_RETURN(
        const http::KeyPair pair,
        http::MakeSelfSigned("snug-sandbox", {"127.0.0.1", "localhost", "10.96.0.1"},
                             now - absl::Hours(1), now + absl::Hours(24 * 365)));
    SNUG_RETURN_IF_ERROR(os::WriteFile(Pki(name + ".crt"), pair.certificate));
    SNUG_RETURN_IF_ERROR(os::WriteFile(Pki(name + ".key"), pair.key));
  }
  SNUG_RETURN_IF_ERROR(os::WriteFile(dir_ / "data/prometheus.yaml", PrometheusConfiguration()));
  SNUG_RETURN_IF_ERROR(nats_.WriteFiles(installation_));
  const std::string token = bus::RandomToken();
  SNUG_RETURN_IF_ERROR(os::WriteFile(Pki("tokens.csv"), token + ",admin,admin,system:masters\n"));
  SNUG_RETURN_IF_ERROR(os::WriteFile(dir_ / "kubeconfig", Kubeconfig("token: \"" + token + "\"")));
  if (symlink(tools_.at("kubectl").c_str(), (dir_ / "kubectl").c_str()) != 0)
    return os::ErrnoStatus("linking kubectl");
  return absl::OkStatus();
}

std::string Cluster::PrometheusConfiguration() const {
  constexpr const char* kItself = R"(global: {scrape_interval: 5s}
scrape_configs:
- job_name: prometheus
  static_configs: [{targets: ["$0"]}]
)";
  constexpr const char* kNode = R"(- job_name: cadvisor
  scrape_interval: 2s
  scheme: https
  metrics_path: /metrics/cadvisor
  tls_config: {ca_file: ../pki/tls.crt}
  static_configs: [{targets: ["$0"]}]
)";
  return absl::Substitute(kItself, Loopback(prometheus_port_)) +
         (options_.real_node ? absl::Substitute(kNode, Loopback(metrics_api_port_)) : "");
}

absl::Status Cluster::WriteServiceKubeconfig(const std::string& service,
                                             const std::string& token) const {
  SNUG_RETURN_IF_ERROR(os::WriteFile(Pki(service + ".token"), token));
  return os::WriteFile(Pki(service + ".kubeconfig"),
                       Kubeconfig("tokenFile: " + service + ".token"));
}

std::string Cluster::Kubeconfig(const std::string& user_entry) const {
  return absl::Substitute(
      R"(apiVersion: v1
kind: Config
current-context: sandbox
contexts:
- name: sandbox
  context:
    cluster: sandbox
    user: sandbox
clusters:
- name: sandbox
  cluster:
    server: $0
    certificate-authority-data: $1
users:
- name: sandbox
  user:
    $2
)",
      Https(api_port_), absl::Base64Escape(os::ReadFile(Pki("tls.crt")).value_or("")), user_entry);
}

std::vector<Process> Cluster::Stores() {
  const std::string peers = Http(ports_.Reserve());
  std::vector<Process> stores = {
      {.name = "etcd",
       .command =
           {.argv = {tools_.at("etcd"), "--data-dir", dir_ / "data/etcd", "--listen-client-urls",
                     Http(etcd_port_), "--advertise-client-urls", Http(etcd_port_),
                     "--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers,
                     "--initial-cluster", "default=" + peers,
                     // Without it, the API server's watch cache cannot tell that it is current.
                     "--experimental-watch-progress-notify-interval=1s"}},
       .ready_url = Http(etcd_port_, "/health"),
       .metrics_url = Http(etcd_port_, "/metrics")},
      {.name = "prometheus",
       .command = {.argv = {tools_.at("prometheus"),
                            "--web.listen-address=" + Loopback(prometheus_port_),
                            "--config.file=" + (dir_ / "data/prometheus.yaml").string(),
                            "--storage.tsdb.path=" + (dir_ / "data/prometheus").string(),
                            "--web.enable-remote-write-receiver", "--web.enable-lifecycle"}},
       .ready_url = Http(prometheus_port_, "/-/ready"),
       .metrics_url = Http(prometheus_port_, "/metrics")}};
  std::ranges::copy(nats_.Servers(tools_.at("nats-server")), std::back_inserter(stores));
  return stores;
}

Process Cluster::ApiServer() {
  std::vector<std::string> argv = {
      tools_.at("kube-apiserver"), "--etcd-servers=" + Http(etcd_port_), "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      // A loopback address may not be an endpoint.
      "--endpoint-reconciler-type=none", absl::StrCat("--secure-port=", api_port_),
      "--tls-cert-file=" + Pki("tls.crt"), "--tls-private-key-file=" + Pki("tls.key"),
      "--client-ca-file=" + Pki("tls.crt"), "--token-auth-file=" + Pki("tokens.csv"),
      "--authorization-mode=RBAC", "--service-account-issuer=https://kubernetes.default.svc",
      "--service-account-key-file=" + Pki("service-accounts.crt"),
      "--service-account-signing-key-file=" + Pki("service-accounts.key"),
      "--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged",
      "--kubelet-preferred-address-types=Hostname",
      "--kubelet-client-certificate=" + Pki("tls.crt"), "--kubelet-client-key=" + Pki("tls.key"),
      "--audit-policy-file=" + installation_.Share("sandbox/audit-policy.yaml").string(),
      "--audit-log-path=" + (dir_ / "logs/audit.log").string()};
  // Simulated nodes send no heartbeats, so nothing watches them and nothing would lift the taint.
  if (!options_.real_node) argv.emplace_back("--disable-admission-plugins=TaintNodesByCondition");
  return {.name = "kube-apiserver",
          .command = {.argv = argv},
          .ready_url = Https(api_port_, "/readyz")};
}

Process Cluster::Controller(const std::string& name, const std::vector<std::string>& flags) {
  const uint16_t port = ports_.Reserve();
  std::vector<std::string> argv = {tools_.at(name),
                                   "--kubeconfig=" + (dir_ / "kubeconfig").string(),
                                   "--leader-elect=false",
                                   "--kube-api-qps=500",
                                   "--kube-api-burst=1000",
                                   "--bind-address=127.0.0.1",
                                   absl::StrCat("--secure-port=", port),
                                   "--tls-cert-file=" + Pki("tls.crt"),
                                   "--tls-private-key-file=" + Pki("tls.key")};
  argv.insert(argv.end(), flags.begin(), flags.end());
  return {.name = name, .command = {.argv = argv}, .ready_url = Https(port, "/healthz")};
}

std::vector<Process> Cluster::ControllersAndNodes() {
  std::vector<Process> processes = {
      Controller(
          "kube-controller-manager",
          {"--root-ca-file=" + Pki("tls.crt"),
           // It would otherwise create a folder in /usr/libexec.
           "--flex-volume-plugin-dir=" + (dir_ / "data/volume-plugins").string(),
           options_.real_node ? "--controllers=*" : "--controllers=*,-node-lifecycle-controller"}),
      Controller("kube-scheduler", {})};
  const auto helper = [&](const char* name, const char* command, const std::string& flag) {
    return Process{.name = name,
                   .command = {.argv = {installation_.Program("sandbox"), command, "--dir", dir_,
                                        "--address", Loopback(metrics_api_port_), flag}},
                   .ready_url = Https(metrics_api_port_, "/apis/metrics.k8s.io/v1beta1/pods")};
  };
  if (!options_.real_node) {
    processes.push_back(
        helper("nodes", "simulate-nodes", absl::StrCat("--nodes=", options_.nodes)));
    return processes;
  }
  const uint16_t kubelet_port = ports_.Reserve();
  processes.push_back({.name = "node",
                       .command = {.argv = {installation_.Share("sandbox/real-node"), "run", dir_,
                                            absl::StrCat(api_port_), absl::StrCat(kubelet_port)},
                                   .env = {{"PATH", installation_.SearchPath()}}},
                       .ready_url = Https(kubelet_port, "/healthz")});
  processes.push_back(
      helper("metrics-api", "serve-kubelet-usage", "--kubelet-url=" + Https(kubelet_port)));
  return processes;
}

std::string Cluster::ProgramOf(const std::string& service) const {
  if (options_.services_folder.empty()) return installation_.Program(service);
  return std::filesystem::absolute(options_.services_folder) / ("snug-" + service);
}

std::vector<Process> Cluster::Services() {
  std::vector<Process> processes;
  for (const std::string service : kServices) {
    for (int64_t replica = 0; replica < options_.replicas; ++replica) {
      const std::string name = absl::StrCat(service, "-", replica);
      const uint16_t port = ports_.Reserve();
      std::vector<std::string> argv = {
          ProgramOf(service), "--kubeconfig=" + Pki(service + ".kubeconfig"),
          "--metrics-address=" + Loopback(port), "--grpc-address=" + Loopback(ports_.Reserve()),
          // Named, so that a service with --dry-run still hears this watcher.
          "--instance=snug", "--identity=" + name,
          absl::StrCat("--time-scale=", options_.time_scale)};
      std::ranges::copy(nats_.FlagsOf(service), std::back_inserter(argv));
      if (service == "recommender") argv.push_back("--prometheus-url=" + Http(prometheus_port_));
      const std::string api_address = service == "scaler" ? Loopback(ports_.Reserve()) : "";
      if (service == "scaler") argv.push_back("--api-address=" + api_address);
      if (service == "mutator") {
        argv.insert(argv.end(),
                    {"--webhook-address=" + Loopback(webhook_port_), "--webhook-share-port"});
      }
      if (const auto more = options_.flags.find(service); more != options_.flags.end()) {
        argv.insert(argv.end(), more->second.begin(), more->second.end());
      }
      processes.push_back({.name = name,
                           .command = {.argv = argv},
                           .ready_url = Http(port, "/readyz"),
                           .metrics_url = Http(port, "/metrics"),
                           .api_address = api_address,
                           .stops_cleanly = true});
    }
  }
  return processes;
}

std::string Cluster::MetricsApiManifests() const {
  return absl::Substitute(R"(apiVersion: v1
kind: Service
metadata: {name: metrics-api, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics-api, namespace: kube-system, port: $0}
)",
                          metrics_api_port_);
}

std::string Cluster::WebhookUrl() const { return Https(webhook_port_, ""); }

absl::StatusOr<http::TlsOptions> ReadTls(const os::Path& dir) {
  http::TlsOptions tls;
  SNUG_ASSIGN_OR_RETURN(tls.authorities, os::ReadFile(dir / "pki/tls.crt"));
  SNUG_ASSIGN_OR_RETURN(tls.client.key, os::ReadFile(dir / "pki/tls.key"));
  tls.client.certificate = tls.authorities;
  return tls;
}

}  // namespace snug::sandbox
