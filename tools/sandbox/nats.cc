#include "tools/sandbox/nats.h"

#include <unistd.h>

#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>
#include <nlohmann/json.hpp>

#include "libs/base/status.h"
#include "libs/bus/login.h"

namespace snug::sandbox {
namespace {

std::string Quoted(const os::Path& path) { return nlohmann::json(path.string()).dump(); }

}  // namespace

Nats::Nats(os::Path dir, const Options& options, Ports& ports)
    : dir_(std::move(dir)), secure_(options.secure_nats) {
  for (int64_t node = 0; node < options.nats_nodes; ++node) {
    nodes_.push_back({.name = node == 0 ? "nats" : absl::StrCat("nats-", node),
                      .client_port = ports.Reserve(),
                      .route_port = ports.Reserve(),
                      .monitoring_port = ports.Reserve()});
  }
}

absl::StatusOr<std::string> Nats::FindServer(const Installation& installation) {
  const std::string other = os::Environment("SNUG_NATS_SERVER");
  if (other.empty()) return installation.FindTool("nats-server");
  if (access(other.c_str(), X_OK) != 0) return os::ErrnoStatus("SNUG_NATS_SERVER: " + other);
  return std::filesystem::absolute(other).string();
}

absl::Status Nats::WriteFiles(const Installation& installation) const {
  for (const Node& node : nodes_)
    SNUG_RETURN_IF_ERROR(os::WriteFile(FileOf(node), ConfigurationOf(node)));
  if (!secure_) return absl::OkStatus();

  std::map<std::string, std::string> passwords;
  for (const std::string service : kServices) {
    passwords[service] = bus::RandomToken();
    SNUG_RETURN_IF_ERROR(os::WriteFile(PasswordFileOf(service), passwords[service] + "\n"));
  }
  SNUG_ASSIGN_OR_RETURN(const std::string permissions,
                        os::ReadFile(installation.Share("kustomize/base/nats/permissions.conf")));
  SNUG_ASSIGN_OR_RETURN(const std::string users, bus::UsersConf(permissions, passwords));
  return os::WriteFile(dir_ / "data/nats-users.conf", users);
}

std::string Nats::ConfigurationOf(const Node& node) const {
  std::string text =
      absl::Substitute(R"(server_name: $0
server_tags: [$0]
listen: "127.0.0.1:$1"
http: "127.0.0.1:$2"
jetstream {store_dir: $3}
)",
                       node.name, node.client_port, node.monitoring_port,
                       Quoted(nodes_.size() == 1 ? dir_ / "nats" : dir_ / "nats" / node.name));
  if (secure_) {
    absl::SubstituteAndAppend(&text, "tls {cert_file: $0, key_file: $1}\ninclude nats-users.conf\n",
                              Quoted(dir_ / "pki/tls.crt"), Quoted(dir_ / "pki/tls.key"));
  }
  if (nodes_.size() > 1) {
    const std::string routes = absl::StrJoin(nodes_, ", ", [](std::string* out, const Node& peer) {
      absl::StrAppend(out, "\"nats://127.0.0.1:", peer.route_port, "\"");
    });
    // As in production, a client learns of no server that it was not given.
    absl::SubstituteAndAppend(
        &text, "cluster {name: snug, listen: \"127.0.0.1:$0\", routes: [$1], no_advertise: true}\n",
        node.route_port, routes);
  }
  return text;
}

std::vector<Process> Nats::Servers(const std::string& program) const {
  std::vector<Process> servers;
  servers.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    // A node of a cluster has no JetStream before its peers are up, so each could not start alone.
    servers.push_back({.name = node.name,
                       .command = {.argv = {program, "--config", FileOf(node)}},
                       .ready_url = absl::StrCat("http://127.0.0.1:", node.monitoring_port,
                                                 nodes_.size() == 1 ? "/healthz" : "/varz")});
  }
  return servers;
}

std::vector<std::string> Nats::FlagsOf(const std::string& service) const {
  // The client library checks a certificate against names only.
  const char* host = secure_ ? "tls://localhost:" : "nats://127.0.0.1:";
  std::vector<std::string> flags = {
      "--nats-url=" + absl::StrJoin(nodes_, ",", [&](std::string* out, const Node& node) {
        absl::StrAppend(out, host, node.client_port);
      })};
  if (secure_) {
    flags.insert(flags.end(), {"--nats-ca-file=" + (dir_ / "pki/tls.crt").string(),
                               "--nats-password-file=" + PasswordFileOf(service).string()});
  }
  return flags;
}

}  // namespace snug::sandbox
