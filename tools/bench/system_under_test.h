#pragma once

#include <set>
#include <string>
#include <vector>

#include "tools/bench/testbed.h"

namespace snug::bench {

// The programs under measurement.
struct SystemUnderTest {
  // Only Snug wakes sleepers, and says when it is in sync.
  bool is_snug = false;
  std::vector<sandbox::Process> processes;
  // The names of those that work on an admission.
  std::set<std::string> admitting;
  std::string webhook_url;
};

// The five services and nats-server, as the sandbox runs them, but without Prometheus.
absl::StatusOr<SystemUnderTest> Snug(Testbed& testbed);

// Fails unless the folder holds upstream's three programs.
absl::Status CheckPeerDir(const os::Path& dir);
// Those, told only where things are and how often to sample. Their webhook replaces Snug's.
absl::StatusOr<SystemUnderTest> Peer(Testbed& testbed);

// Starts all at once, with an empty bus, and returns the time until all are ready.
absl::StatusOr<absl::Duration> Start(const Testbed& testbed, SystemUnderTest& system);

}  // namespace snug::bench
