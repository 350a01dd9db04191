#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/kube/client.h"
#include "libs/os/files.h"

// The administrator's two ways into the sandbox in a folder.
namespace snug::sandbox {

class Kubectl {
 public:
  explicit Kubectl(os::Path dir, std::stop_token stop = {})
      : dir_(std::move(dir)), stop_(std::move(stop)) {}

  // Standard output; if kubectl fails, an error with what it said.
  absl::StatusOr<std::string> Run(const std::vector<std::string>& arguments,
                                  const std::string& input = "") const;
  absl::Status Apply(const std::string& manifests) const {
    return Run({"apply", "-f", "-"}, manifests).status();
  }

 private:
  os::Path dir_;
  std::stop_token stop_;
};

absl::StatusOr<std::unique_ptr<kube::Client>> AdminClient(const os::Path& dir, Registry& registry);

}  // namespace snug::sandbox
