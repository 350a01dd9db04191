#pragma once

#include <string>
#include <vector>

#include "libs/os/subprocess.h"

namespace snug::sandbox {

struct Process {
  std::string name;
  os::Command command;
  // Answers 200 once the process is ready.
  std::string ready_url;
  std::string metrics_url;
  // Of a scaler's gRPC API.
  std::string api_address;
  // Gets SIGTERM and time to act on it. The others hold nothing worth saving and are killed.
  bool stops_cleanly = false;

  pid_t pid = 0;
  // Tells this process from a later one with the same id.
  std::string start_time;

  bool IsAlive() const;
};

// The processes of one sandbox, kept in its folder so that any later command can act on them.
// Boost.Process cannot: it learns a process's state from waitpid, which only tells the parent.
class ProcessTable {
 public:
  explicit ProcessTable(os::Path dir) : dir_(std::move(dir)) {}

  bool Exists() const;
  // Marks the folder as a sandbox that has no processes yet.
  absl::Status Reset() const { return Save({}); }
  absl::StatusOr<std::vector<Process>> List() const;
  absl::StatusOr<Process> Find(const std::string& name) const;
  // Those named SERVICE-0, SERVICE-1 and so on. It is an error if there is none.
  absl::StatusOr<std::vector<Process>> ReplicasOf(const std::string& service) const;

  // Takes the place of an earlier process of that name.
  absl::StatusOr<Process> Start(Process process) const;
  absl::Status StopAll() const;

  os::Path LogOf(const std::string& name) const { return dir_ / "logs" / (name + ".log"); }

 private:
  absl::Status Save(const std::vector<Process>& processes) const;

  os::Path dir_;
};

// Whether the process is gone within `patience`.
bool AwaitExit(const Process& process, absl::Duration patience);

// Returns when all are gone.
absl::Status Stop(const std::vector<Process>& processes);

}  // namespace snug::sandbox
