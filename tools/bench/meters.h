#pragma once

#include <string>
#include <vector>

#include "libs/base/object_key.h"
#include "tools/sandbox/processes.h"

// What the kernel and the API server say of a system under test.
namespace snug::bench {

// Of all threads, in user and kernel mode, since the start.
absl::StatusOr<absl::Duration> CpuTimeOf(const sandbox::Process& process);

struct Memory {
  double pss_mib = 0;
  // PSS divides shared libraries among the processes; a container may have to pay for all.
  double rss_mib = 0;
};
absl::StatusOr<Memory> MemoryOf(const sandbox::Process& process);

struct Write {
  // Such as "leases" or "pods/resize".
  std::string resource;
  ObjectKey object;
  bool accepted = false;
  absl::Time answered_at;
};

// Follows a sandbox's audit log.
class AuditLog {
 public:
  explicit AuditLog(const os::Path& sandbox_dir) : path_(sandbox_dir / "logs/audit.log") {}

  // The writes since the last call.
  absl::StatusOr<std::vector<Write>> ReadNew();

 private:
  const os::Path path_;
  std::streamoff position_ = 0;
};

}  // namespace snug::bench
