#include "cli/commands/kustomize_component.h"

#include <set>

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "cli/output/document.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

namespace fs = std::filesystem;

constexpr absl::string_view kMark = "# kubectl snug diff writes this file";
constexpr absl::string_view kSuffix = ".patch.yaml";

// No kind, group or name has an underscore, so a file's name tells its target.
std::string FileNameOf(const Name& target) {
  return absl::StrCat(target.kind, "_", target.group, "_", target.name, kSuffix);
}

// Null for any other file.
Document EntryFor(const std::string& file) {
  if (!absl::EndsWith(file, kSuffix)) return nullptr;
  const std::vector<std::string> parts =
      absl::StrSplit(file.substr(0, file.size() - kSuffix.size()), '_');
  if (parts.size() != 3) return nullptr;
  // Kustomize takes the name as a regular expression.
  return {{"path", file},
          {"target",
           {{"group", parts[1]},
            {"kind", parts[0]},
            {"name", absl::StrReplaceAll(parts[2], {{".", "\\."}})}}}};
}

// Others read a checkout too.
absl::Status WriteReadable(const os::Path& file, absl::string_view text) {
  SNUG_RETURN_IF_ERROR(os::WriteFile(file, text));
  std::error_code error;
  fs::permissions(file, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add,
                  error);
  return error ? Invalid("cannot make ", file.string(), " readable: ", error.message())
               : absl::OkStatus();
}

absl::Status CheckIsOurs(const os::Path& folder) {
  for (const char* name : {"kustomization.yaml", "kustomization.yml", "Kustomization"}) {
    if (std::error_code unknown; !fs::exists(folder / name, unknown)) continue;
    SNUG_ASSIGN_OR_RETURN(const std::string text, os::ReadFile(folder / name));
    if (!absl::StrContains(text, kMark)) {
      return Invalid((folder / name).string(),
                     " is not Snug's; give --kustomize a folder of its own");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteComponent(const os::Path& folder, const std::vector<PatchFile>& patches) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return Invalid("cannot create ", folder.string(), ": ", error.message());
  SNUG_RETURN_IF_ERROR(CheckIsOurs(folder));
  for (const PatchFile& patch : patches) {
    const std::string file = FileNameOf(patch.target);
    // An owner reference is free text.
    if (!apis::IsObjectName(patch.target.kind) || !apis::IsObjectName(patch.target.name) ||
        absl::StrContains(patch.target.group, '/'))
      return Invalid(patch.target.ToString(), " is no name for a file");
    SNUG_RETURN_IF_ERROR(WriteReadable(folder / file, patch.text));
  }
  std::set<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
    files.insert(entry.path().filename().string());
  if (error) return Invalid("cannot list ", folder.string(), ": ", error.message());
  Document component = {{"apiVersion", "kustomize.config.k8s.io/v1alpha1"},
                        {"kind", "Component"},
                        {"patches", Document::array()}};
  for (const std::string& file : files) {
    if (Document entry = EntryFor(file); !entry.is_null())
      component["patches"].push_back(std::move(entry));
  }
  return WriteReadable(
      folder / "kustomization.yaml",
      absl::StrCat(kMark, ", and lists every patch in this folder.\n", ToYaml(component)));
}

}  // namespace snug::cli
