#pragma once

#include <string>
#include <vector>

#include "libs/http/client.h"
#include "tools/sandbox/installation.h"
#include "tools/sandbox/nats.h"
#include "tools/sandbox/options.h"
#include "tools/sandbox/ports.h"
#include "tools/sandbox/processes.h"

namespace snug::sandbox {

// The ports, files and command lines of one sandbox. It starts nothing.
class Cluster {
 public:
  Cluster(os::Path dir, Installation installation, Options options);

  // Fails, before anything is started, if a server is not installed.
  absl::Status FindTools();
  // Keys, tokens, the administrator's kubeconfig and the kubectl link.
  absl::Status WriteFiles() const;
  absl::Status WriteServiceKubeconfig(const std::string& service, const std::string& token) const;

  std::vector<Process> Stores();
  Process ApiServer();
  std::vector<Process> ControllersAndNodes();
  std::vector<Process> Services();

  // Makes the API server pass `metrics.k8s.io` on to the sandbox's own process.
  std::string MetricsApiManifests() const;
  std::string WebhookUrl() const;

 private:
  Process Controller(const std::string& name, const std::vector<std::string>& flags);
  std::string ProgramOf(const std::string& service) const;
  std::string Kubeconfig(const std::string& user_entry) const;
  std::string PrometheusConfiguration() const;
  std::string Pki(const std::string& file) const { return dir_ / "pki" / file; }

  const os::Path dir_;
  const Installation installation_;
  const Options options_;
  std::map<std::string, std::string> tools_;
  Ports ports_;
  const uint16_t etcd_port_ = ports_.Reserve();
  const uint16_t api_port_ = ports_.Reserve();
  const Nats nats_{dir_, options_, ports_};
  const uint16_t prometheus_port_ = ports_.Reserve();
  const uint16_t metrics_api_port_ = ports_.Reserve();
  const uint16_t webhook_port_ = ports_.Reserve();
};

// One key pair serves every TLS port of a sandbox but the webhook's, and is the kubelet's client.
absl::StatusOr<http::TlsOptions> ReadTls(const os::Path& dir);

}  // namespace snug::sandbox
