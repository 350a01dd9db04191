#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/advice.h"
#include "cli/cluster/past_usage.h"
#include "cli/commands/commands.h"
#include "cli/commands/hpa_conversion.h"
#include "cli/commands/manifest_patch.h"
#include "cli/report/report.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

struct Options {
  bool exit_code = false;
  bool convert_hpas = true;
  PastUsage past;
};

struct Patch {
  std::vector<std::string> remarks;
  Document document;
};

void AppendYaml(std::string* out, const Patch& patch) {
  for (const std::string& remark : patch.remarks)
    absl::StrAppend(out, "# ", Printable(remark), "\n");
  *out += ToYaml(patch.document);
}

// Of whichever object is in Git: the HPA, or the ScaledObject that keeps it.
absl::StatusOr<HpaConversion> Convert(Session& session, const v1::HorizontalScaler& hpa,
                                      const v1::Pod& as_written) {
  const v1::ObjectMeta& meta = hpa.meta();
  if (!meta.has_controller()) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument object,
                          session.Send({.path = apis::kHorizontalPodAutoscaler.Path(KeyOf(meta))}));
    return ConvertHpa(object.root(), as_written);
  }
  const v1::ObjectRef& owner = meta.controller();
  if (!workloads::IsSameKind(owner, workloads::Ref(kScaledObject, "")))
    return Invalid("it belongs to ", owner.kind(), " ", owner.name(), ", which would undo that");
  SNUG_ASSIGN_OR_RETURN(
      const JsonDocument object,
      session.Send({.path = kScaledObject.Path({meta.namespace_(), owner.name()})}));
  return ConvertScaledObject(object.root(), as_written);
}

void AddConversions(Session& session, const Workload& workload, const ClusterSnapshot& snapshot,
                    std::vector<Patch>& patches) {
  const ObjectList<v1::HorizontalScaler> hpas = HpasToConvert(workload, snapshot);
  if (hpas.empty() || RowFor(workload, snapshot, absl::Now()).totals.held_by_hpa.IsZero() ||
      snapshot.view()
          .InputsForWorkload(AdviceOn(workload, snapshot).if_on)
          .limit_settings.holds_under_hpa)
    return;
  for (const auto& hpa : hpas) {
    absl::StatusOr<HpaConversion> conversion =
        Convert(session, *hpa, PodAsWritten(workload, snapshot));
    if (conversion.ok() && !conversion->patch.is_null()) {
      patches.push_back({std::move(conversion->remarks), std::move(conversion->patch)});
      continue;
    }
    session.Note(absl::StrCat("HorizontalPodAutoscaler ", KeyOf(hpa->meta()).ToString(),
                              " gets no AverageValue target: ",
                              conversion.ok() ? absl::StrJoin(conversion->remarks, "; ")
                                              : std::string(conversion.status().message())));
  }
}

absl::StatusOr<Exit> Run(Session& session, const Options& options) {
  SNUG_ASSIGN_OR_RETURN(Choice choice, ChooseWorkloads(session));
  SNUG_RETURN_IF_ERROR(options.past.Learn(session, choice));
  std::vector<Patch> patches;
  for (const Workload& workload : choice.workloads) {
    const ManifestPatch patch = PatchFor(workload, *choice.snapshot, absl::Now());
    if (!patch.containers.empty()) {
      patches.push_back({patch.remarks, ToDocument(patch)});
    } else if (!choice.names.empty() || session.IsWide()) {
      session.Note(absl::StrCat("no patch for ", workload.name().ToString(), ": ",
                                patch.remarks.empty() ? "its template follows the advice"
                                                      : absl::StrJoin(patch.remarks, "; ")));
    }
    if (options.convert_hpas) AddConversions(session, workload, *choice.snapshot, patches);
  }
  if (patches.empty() && choice.names.empty() && !session.IsWide())
    session.Note("no template would change; -o wide says why");

  if (session.options().output != "json") {
    session.Print(absl::StrJoin(patches, "---\n", AppendYaml));
  } else if (choice.names.size() == 1 && patches.size() == 1) {
    session.PrintDocument(patches.front().document);
  } else {
    Document list = {{"apiVersion", "v1"}, {"kind", "List"}, {"items", Document::array()}};
    for (const Patch& patch : patches) list["items"].push_back(patch.document);
    session.PrintDocument(list);
  }
  return options.exit_code && !patches.empty() ? Exit::kAttention : Exit::kDone;
}

}  // namespace

Action DefineDiff(runtime::Flags& flags, Session& session) {
  const auto options = std::make_shared<Options>();
  session.AddScopeTo(flags, "Only these workloads, such as deploy/web");
  flags.Add("--exit-code", options->exit_code, "Exit with 3 if there is a patch");
  flags.Add("--convert-hpas", options->convert_hpas,
            "Also patch HPAs and ScaledObjects to AverageValue targets");
  session.AddTo(flags);
  options->past.AddTo(flags);
  return [&session, options] { return Run(session, *options); };
}

}  // namespace snug::cli
