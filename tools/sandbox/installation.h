#pragma once

#include <string>

#include "libs/os/files.h"

namespace snug::sandbox {

// Where Snug's programs and manifests are, and the servers that the sandbox runs.
class Installation {
 public:
  // `prefix` holds bin/, share/snug/ and libexec/snug/.
  explicit Installation(os::Path prefix) : prefix_(std::move(prefix)) {}
  static Installation OfThisProgram();

  std::string Program(const std::string& name) const { return prefix_ / "bin" / ("snug-" + name); }
  os::Path Share(const std::string& path) const { return prefix_ / "share/snug" / path; }

  // libexec/snug/, where tools/dev links what it has installed, then PATH, then the sbin folders.
  std::string SearchPath() const;
  absl::StatusOr<std::string> FindTool(const std::string& name) const;

  // OK if this machine and user can run a real kubelet; otherwise says what is missing.
  absl::Status CanRunRealNode() const;

 private:
  os::Path prefix_;
};

}  // namespace snug::sandbox
