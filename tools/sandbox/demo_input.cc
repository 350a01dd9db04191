#include "tools/sandbox/demo_input.h"

#include "libs/base/status.h"
#include "libs/kube/manifest_files.h"

namespace snug::sandbox {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> ReadChecked(const fs::path& file, kube::InputBudget& budget,
                                        const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(std::string text, budget.Read(file, stop));
  SNUG_RETURN_IF_ERROR(Annotate(kube::SplitManifests(text, budget).status(), file.string()));
  return text;
}

absl::Status CheckFolder(const fs::path& folder, kube::InputBudget& budget,
                         const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const std::vector<fs::path> files, kube::ManifestFilesIn(folder));
  for (const fs::path& file : files) SNUG_RETURN_IF_ERROR(ReadChecked(file, budget, stop).status());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ManifestSource>> ReadManifests(const std::vector<std::string>& paths,
                                                          const std::stop_token& stop) {
  kube::InputBudget budget("manifests");
  std::vector<ManifestSource> sources;
  for (const std::string& path : paths) {
    ManifestSource& source = sources.emplace_back(ManifestSource{.path = path});
    if (std::error_code unknown; fs::is_directory(path, unknown)) {
      SNUG_RETURN_IF_ERROR(CheckFolder(path, budget, stop));
    } else {
      SNUG_ASSIGN_OR_RETURN(source.text, ReadChecked(path, budget, stop));
    }
  }
  return sources;
}

}  // namespace snug::sandbox
