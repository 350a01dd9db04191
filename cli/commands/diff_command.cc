#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/advice.h"
#include "cli/cluster/past_usage.h"
#include "cli/cluster/read_custom.h"
#include "cli/commands/commands.h"
#include "cli/commands/hpa_conversion.h"
#include "cli/commands/kustomize_component.h"
#include "cli/commands/manifest_patch.h"
#include "cli/report/report.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

struct Options {
  bool exit_code = false;
  bool convert_hpas = true;
  std::string component;
  PastUsage past;
};

struct Patch {
  std::vector<std::string> remarks;
  Document document;
  // Only of a JSON patch, which does not name it.
  Name target;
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

absl::StatusOr<JsonDocument> ReadObject(Session& session, const Workload& workload,
                                        const ClusterSnapshot& snapshot) {
  if (const apis::Kind* built_in = workloads::FindKind(workload.ref))
    return session.Send({.path = built_in->Path({workload.ns, workload.ref.name()})});
  const auto known = snapshot.view().policies().WorkloadsIn(workload.ns)(workload.ref);
  SNUG_ASSIGN_OR_RETURN(const std::string path,
                        PathOfCustom(session, {.ns = workload.ns,
                                               .ref = workload.ref,
                                               .api_version = known ? known->api_version() : ""}));
  return session.Send({.path = path});
}

// The block replaces one that may have storage or GPUs too.
v1::Requirements WithOthers(const ManifestPatch::Container& container) {
  v1::Requirements all = container.resources;
  all.mutable_requests()->insert(container.as_written.requests().begin(),
                                 container.as_written.requests().end());
  all.mutable_limits()->insert(container.as_written.limits().begin(),
                               container.as_written.limits().end());
  return all;
}

// In the form that the options ask for. An error says why the workload has none.
absl::StatusOr<std::vector<Patch>> PatchesFor(Session& session, const Workload& workload,
                                              const ClusterSnapshot& snapshot, ManifestPatch patch,
                                              const Options& options) {
  if (patch.containers.empty()) {
    return Invalid(patch.remarks.empty() ? "its template follows the advice"
                                         : absl::StrJoin(patch.remarks, "; "));
  }
  const std::string& format = session.options().output;
  std::vector<Patch> patches;
  if (format == "helm") {
    for (const ManifestPatch::Container& each : patch.whole) {
      patches.push_back({{absl::StrCat(workload.name().ToString(), " in ", workload.ns,
                                       ", container ", each.name)},
                         {{"resources", ToDocument(WithOthers(each))}}});
    }
  } else if (format == "json-patch" ||
             (!workloads::IsBuiltIn(workload.ref) && !options.component.empty())) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument object, ReadObject(session, workload, snapshot));
    SNUG_ASSIGN_OR_RETURN(Document operations, ToJsonPatch(patch, object.root()));
    patches.push_back({patch.remarks, std::move(operations), workload.name()});
  } else if (workloads::IsBuiltIn(workload.ref)) {
    // It replaces the file whose sizes the template may have by now.
    if (!options.component.empty()) patch.containers = patch.whole;
    patches.push_back({patch.remarks, ToDocument(patch)});
  } else {
    return absl::UnimplementedError(
        "a custom kind takes no strategic merge patch; see -o json-patch, -o helm and --kustomize");
  }
  return patches;
}

PatchFile FileOf(Patch patch) {
  if (Document& object = patch.document; object.is_object()) {
    patch.target = {object["kind"], object["metadata"]["name"],
                    std::string(apis::GroupOf(object["apiVersion"].get<std::string>()))};
    object["metadata"].erase("namespace");
  }
  PatchFile file{.target = patch.target};
  AppendYaml(&file.text, patch);
  return file;
}

using PatchesByNamespace = std::map<std::string, std::vector<Patch>>;

absl::Status WriteComponents(Session& session, const os::Path& top, const PatchesByNamespace& all) {
  for (const auto& [ns, patches] : all) {
    const os::Path folder = session.ns().empty() ? top / ns : top;
    std::vector<PatchFile> files;
    std::ranges::transform(patches, std::back_inserter(files), FileOf);
    SNUG_RETURN_IF_ERROR(WriteComponent(folder, files));
    session.Print(absl::StrCat("Wrote ", Count(files.size(), "file"), " to the component ",
                               Printable(folder.string()), "\n"));
  }
  return absl::OkStatus();
}

void Print(Session& session, const std::vector<Patch>& patches, size_t names) {
  const std::string& format = session.options().output;
  if (format == "json-patch") {
    session.Print(ToJson(patches.empty() ? Document::array() : patches.front().document));
  } else if (format != "json") {
    session.Print(absl::StrJoin(patches, "---\n", AppendYaml));
  } else if (names == 1 && patches.size() == 1) {
    session.PrintDocument(patches.front().document);
  } else {
    Document list = {{"apiVersion", "v1"}, {"kind", "List"}, {"items", Document::array()}};
    for (const Patch& patch : patches) list["items"].push_back(patch.document);
    session.PrintDocument(list);
  }
}

struct Differences {
  PatchesByNamespace patches;
  // Also one for which this form has no patch.
  bool some_template_differs = false;
};

Differences FindDifferences(Session& session, const Choice& choice, const Options& options) {
  const std::string& format = session.options().output;
  PatchesByNamespace all;
  bool some_template_differs = false;
  if (!session.ns().empty()) all[session.ns()];
  for (const Workload& workload : choice.workloads) {
    ManifestPatch patch = PatchFor(workload, *choice.snapshot, absl::Now());
    const bool differs = !patch.containers.empty();
    some_template_differs |= differs;
    absl::StatusOr<std::vector<Patch>> found =
        PatchesFor(session, workload, *choice.snapshot, std::move(patch), options);
    if (!found.ok() && (differs || !choice.names.empty() || session.IsWide()))
      session.Note(absl::StrCat("no patch for ", workload.name().ToString(), ": ",
                                found.status().message()));
    std::vector<Patch> patches = std::move(found).value_or(std::vector<Patch>());
    if (options.convert_hpas && format != "helm" && format != "json-patch")
      AddConversions(session, workload, *choice.snapshot, patches);
    if (!patches.empty()) absl::c_move(patches, std::back_inserter(all[workload.ns]));
  }
  return {std::move(all), some_template_differs};
}

absl::StatusOr<Exit> Run(Session& session, const Options& options) {
  const std::string& format = session.options().output;
  if (!options.component.empty() && !format.empty() && !session.IsWide())
    return Misuse("--kustomize writes files, so it takes no -o " + format);
  SNUG_ASSIGN_OR_RETURN(Choice choice, ChooseWorkloads(session));
  if (format == "json-patch" && choice.workloads.size() != 1)
    return Misuse("a JSON patch is for one object, so name one workload, or give --kustomize");
  SNUG_RETURN_IF_ERROR(options.past.Learn(session, choice));
  const size_t notes = session.notes().size();
  const auto [by_namespace, some_template_differs] = FindDifferences(session, choice, options);
  std::vector<Patch> patches;
  for (const auto& [ns, each] : by_namespace) absl::c_copy(each, std::back_inserter(patches));
  if (patches.empty() && choice.names.empty() && !session.IsWide() &&
      session.notes().size() == notes)
    session.Note("no template would change; -o wide says why");
  if (options.component.empty()) {
    Print(session, patches, choice.names.size());
  } else {
    SNUG_RETURN_IF_ERROR(WriteComponents(session, options.component, by_namespace));
  }
  return options.exit_code && (some_template_differs || !patches.empty()) ? Exit::kAttention
                                                                          : Exit::kDone;
}

}  // namespace

Action DefineDiff(runtime::Flags& flags, Session& session) {
  const auto options = std::make_shared<Options>();
  session.AddScopeTo(flags, "Only these workloads, such as deploy/web");
  flags.Add("--exit-code", options->exit_code,
            "Exit with 3 if there is a patch, or a template that needs one");
  flags.Add("--convert-hpas", options->convert_hpas,
            "Also patch HPAs and ScaledObjects to AverageValue targets");
  flags.Add("--kustomize", options->component,
            "Write a Kustomize component to this folder; with -A, one for each namespace");
  session.AddTo(flags, {"helm", "json-patch"});
  options->past.AddTo(flags);
  return [&session, options] { return Run(session, *options); };
}

}  // namespace snug::cli
