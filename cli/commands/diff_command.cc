#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/past_usage.h"
#include "cli/commands/commands.h"
#include "cli/commands/manifest_patch.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

struct Options {
  bool exit_code = false;
  PastUsage past;
};

void AppendYaml(std::string* out, const ManifestPatch& patch) {
  for (const std::string& remark : patch.remarks)
    absl::StrAppend(out, "# ", Printable(remark), "\n");
  *out += ToYaml(ToDocument(patch));
}

absl::StatusOr<Exit> Run(Session& session, const Options& options) {
  SNUG_ASSIGN_OR_RETURN(Choice choice, ChooseWorkloads(session));
  SNUG_RETURN_IF_ERROR(options.past.Learn(session, choice));
  std::vector<ManifestPatch> patches;
  for (const Workload& workload : choice.workloads) {
    ManifestPatch patch = PatchFor(workload, *choice.snapshot, absl::Now());
    if (!patch.containers.empty()) {
      patches.push_back(std::move(patch));
    } else if (!choice.names.empty() || session.IsWide()) {
      session.Note(absl::StrCat("no patch for ", workload.name().ToString(), ": ",
                                patch.remarks.empty() ? "its template follows the advice"
                                                      : absl::StrJoin(patch.remarks, "; ")));
    }
  }
  if (patches.empty() && choice.names.empty() && !session.IsWide())
    session.Note("no template would change; -o wide says why");

  if (session.options().output != "json") {
    session.Print(absl::StrJoin(patches, "---\n", AppendYaml));
  } else if (choice.names.size() == 1 && patches.size() == 1) {
    session.PrintDocument(ToDocument(patches.front()));
  } else {
    Document list = {{"apiVersion", "v1"}, {"kind", "List"}, {"items", Document::array()}};
    for (const ManifestPatch& patch : patches) list["items"].push_back(ToDocument(patch));
    session.PrintDocument(list);
  }
  return options.exit_code && !patches.empty() ? Exit::kAttention : Exit::kDone;
}

}  // namespace

Action DefineDiff(runtime::Flags& flags, Session& session) {
  const auto options = std::make_shared<Options>();
  session.AddScopeTo(flags, "Only these workloads, such as deploy/web");
  flags.Add("--exit-code", options->exit_code, "Exit with 3 if there is a patch");
  session.AddTo(flags);
  options->past.AddTo(flags);
  return [&session, options] { return Run(session, *options); };
}

}  // namespace snug::cli
