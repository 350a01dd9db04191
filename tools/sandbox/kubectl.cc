#include "tools/sandbox/kubectl.h"

#include <absl/strings/ascii.h>

#include "libs/base/status.h"
#include "libs/os/subprocess.h"

namespace snug::sandbox {

absl::StatusOr<std::string> Kubectl::Run(const std::vector<std::string>& arguments,
                                         const std::string& input) const {
  os::Command command{.argv = {dir_ / "kubectl", "--kubeconfig", dir_ / "kubeconfig", "--cache-dir",
                               dir_ / "data/kubectl"}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  SNUG_ASSIGN_OR_RETURN(
      os::Outcome outcome,
      os::Run(command, {.input = input, .timeout = absl::Minutes(2), .stop = stop_}));
  if (outcome.exit_code != 0)
    return Invalid("kubectl ", arguments.at(0), ": ", absl::StripAsciiWhitespace(outcome.err));
  return std::move(outcome.out);
}

absl::StatusOr<std::unique_ptr<kube::Client>> AdminClient(const os::Path& dir, Registry& registry) {
  SNUG_ASSIGN_OR_RETURN(const kube::Config config,
                        kube::LoadConfig({.kubeconfig_flag = dir / "kubeconfig"}));
  return kube::Client::Create(config, "snug-sandbox", registry);
}

}  // namespace snug::sandbox
