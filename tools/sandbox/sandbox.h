#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "tools/sandbox/installation.h"
#include "tools/sandbox/kubectl.h"
#include "tools/sandbox/options.h"
#include "tools/sandbox/processes.h"

namespace snug::sandbox {

class Cluster;

// A real control plane, NATS and Snug's five services, on loopback and in one folder.
class Sandbox {
 public:
  using Progress = std::function<void(const std::string&)>;

  Sandbox(const os::Path& dir, Installation installation, std::stop_token stop = {});
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  // Takes down what this object brought up, unless Detach was called.
  ~Sandbox();

  // Returns when Snug is ready. Until Detach, the sandbox also goes down if this process is killed.
  absl::Status Up(const Options& options, const Progress& progress = [](const std::string&) {});
  absl::Status Detach();

  // Starts a dead process again, and returns when it is ready.
  absl::Status Start(const std::string& name);
  // Keeps the folder, with its logs.
  absl::Status Down() const;

  const os::Path& dir() const { return dir_; }
  const ProcessTable& processes() const { return processes_; }
  const Kubectl& kubectl() const { return kubectl_; }

 private:
  absl::Status PrepareFolder() const;
  absl::Status StartGuard();
  absl::Status Launch(const std::vector<Process>& processes);
  absl::Status InstallCrds(const std::string& replacements) const;
  absl::Status InstallSnug(const Cluster& cluster) const;
  absl::Status AwaitCluster() const;
  absl::Status AwaitWebhook() const;
  absl::Status AwaitReady(const Process& process, const std::vector<Process>& needed) const;
  // Gives up at once if one of `needed` exits.
  absl::Status Await(const std::string& what, const std::function<absl::Status()>& check,
                     const std::vector<Process>& needed = {}) const;

  const os::Path dir_;
  const Installation installation_;
  const std::stop_token stop_;
  const ProcessTable processes_;
  const Kubectl kubectl_;
  os::Descriptor guard_pipe_;
  pid_t guard_ = 0;
};

// The guard's whole job: takes the sandbox down if standard input closes without a byte.
absl::Status Guard(const Sandbox& sandbox);

}  // namespace snug::sandbox
