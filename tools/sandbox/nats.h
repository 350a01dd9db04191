#pragma once

#include <string>
#include <vector>

#include "tools/sandbox/installation.h"
#include "tools/sandbox/options.h"
#include "tools/sandbox/ports.h"
#include "tools/sandbox/processes.h"

namespace snug::sandbox {

// The configuration and command lines of a sandbox's bus: the process "nats", and in a cluster
// also "nats-1", "nats-2" and so on. It starts nothing.
class Nats {
 public:
  Nats(os::Path dir, const Options& options, Ports& ports);

  // SNUG_NATS_SERVER, or else the installed one.
  static absl::StatusOr<std::string> FindServer(const Installation& installation);

  absl::Status WriteFiles(const Installation& installation) const;
  std::vector<Process> Servers(const std::string& program) const;
  std::vector<std::string> FlagsOf(const std::string& service) const;

 private:
  struct Node {
    std::string name;
    uint16_t client_port;
    uint16_t route_port;
    uint16_t monitoring_port;
  };

  std::string ConfigurationOf(const Node& node) const;
  os::Path FileOf(const Node& node) const { return dir_ / "data" / (node.name + ".conf"); }
  os::Path PasswordFileOf(const std::string& service) const {
    return dir_ / "pki" / (service + ".nats-password");
  }

  const os::Path dir_;
  const bool secure_;
  std::vector<Node> nodes_;
};

}  // namespace snug::sandbox
