#pragma once

#include <string>

#include <absl/strings/substitute.h>

#include "cli/simulate/build_scenario.h"
#include "libs/base/status.h"
#include "libs/os/files.h"
#include "libs/testing/status.h"

// Manifests for tests, each a document of one line.
namespace snug::test {

inline std::string Object(const std::string& kind, const std::string& name,
                          const std::string& fields = "", const std::string& metadata = "") {
  return absl::Substitute("--- {kind: $0, metadata: {name: $1, $2}, $3}\n", kind, name, metadata,
                          fields);
}

// `spec` is empty, or ends with a comma.
inline std::string WorkloadOf(const std::string& kind, const std::string& name,
                              const std::string& spec = "",
                              const std::string& pod = "containers: [{name: app}]",
                              const std::string& metadata = "") {
  const std::string fields = absl::Substitute(
      "spec: {$0 template: {metadata: {labels: {app: $1}}, spec: {$2}}}", spec, name, pod);
  return Object(kind, name, kind == "CronJob" ? "spec: {jobTemplate: {" + fields + "}}" : fields,
                metadata);
}

inline std::string Web(const std::string& spec = "") {
  return WorkloadOf("Deployment", "web", spec);
}

// As if they were the file "in.yaml", for the namespace "shop".
inline absl::StatusOr<cli::ClusterInput> InputOf(const std::string& manifests) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  Must(os::WriteFile(folder.path() / "in.yaml", manifests));
  return cli::ReadManifestInput({folder.path() / "in.yaml"}, "shop");
}

inline absl::StatusOr<cli::SimulationReport> ReportOf(const std::string& manifests,
                                                      const std::string& mode = "in-place") {
  SNUG_ASSIGN_OR_RETURN(const cli::ClusterInput input, InputOf(manifests));
  return cli::BuildScenario(input, mode);
}

}  // namespace snug::test
