#include "cli/commands/pause_targets.h"

#include <absl/algorithm/container.h>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

constexpr const apis::Kind& kVpa = apis::kVerticalPodAutoscaler;

Name TargetOf(Json vpa) {
  return {vpa["spec"]["targetRef"]["kind"].String(), vpa["spec"]["targetRef"]["name"].String()};
}

Switch SwitchOf(const apis::Kind& kind, Json object) {
  const v1::ObjectMeta meta = apis::ReadMeta(object);
  const Name name{std::string(kind.name), meta.name()};
  const bool is_namespace = kind.name == apis::kNamespace.name;
  Switch found{name.ToString(), kind.Path(KeyOf(meta)),
               is_namespace ? meta.name() : meta.namespace_()};
  if (!is_namespace) found.below = kind.name == kVpa.name ? TargetOf(object) : name;
  return found;
}

// The scaler looks only at the top of a chain of built-in controllers.
bool IsTopMost(const apis::Kind& kind, const v1::ObjectMeta& meta) {
  if (kind.name == apis::kPod.name || kind.name == kVpa.name) return true;
  return kind.name == "ReplicaSet" ? !meta.has_controller()
                                   : !sizing::IsBuiltInKind(meta.controller().kind());
}

// Snug may be unable to read a custom workload, but always reads its VPAs.
absl::Status AddCustom(Session& session, const Name& name, Switches& switches) {
  const size_t before = switches.size();
  SNUG_RETURN_IF_ERROR(session.List(kVpa, session.ns(), [&](Json vpa) {
    const Name target = TargetOf(vpa);
    if (name.Is(target.kind, target.name)) switches.push_back(SwitchOf(kVpa, vpa));
  }));
  if (switches.size() > before) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("no VerticalPodAutoscaler targets ", name.ToString(),
                                          "; see `kubectl get vpa -n ", session.ns(), "`"));
}

absl::Status AddNamed(Session& session, const Name& name, Switches& switches) {
  const apis::Kind* kind = FindKind(name.kind);
  if (kind == nullptr) return AddCustom(session, name, switches);
  const std::string ns = kind->name == apis::kNamespace.name ? "" : session.ns();
  SNUG_ASSIGN_OR_RETURN(const JsonDocument object,
                        session.GetIfExists(kind->Path({ns, name.name})));
  if (!object.root()) return NoSuch(name, ns);
  const v1::ObjectMeta meta = apis::ReadMeta(object.root());
  if (!IsTopMost(*kind, meta))
    return NotTopMost(name, {meta.controller().kind(), meta.controller().name()});
  switches.push_back(SwitchOf(*kind, object.root()));
  return absl::OkStatus();
}

absl::StatusOr<Switches> Selected(Session& session) {
  const std::string& selector = session.options().selector;
  Switches switches;
  for (const apis::Kind& kind : apis::kWorkloads) {
    const auto add = [&](Json object) {
      if (!IsTopMost(kind, apis::ReadMeta(object))) return;
      Switch& added = switches.emplace_back(SwitchOf(kind, object));
      if (session.ns().empty()) added.label += " in " + added.ns;
    };
    SNUG_RETURN_IF_ERROR(session.List(kind, session.ns(), add, selector));
  }
  if (switches.empty()) return NoneLabelled(selector);
  return switches;
}

bool Reaches(const Switch& each, const v1::ObjectMeta& pod, const Survey& survey) {
  if (!each.ns.empty() && pod.namespace_() != each.ns) return false;
  if (each.below.kind == apis::kPod.name) return each.below.name == pod.name();
  return each.below.kind.empty() ||
         sizing::BelongsTo(pod, sizing::Ref(each.below.kind, each.below.name),
                           survey.view().policies().WorkloadsIn(each.ns));
}

absl::Status PatchMetadata(Session& session, const Switch& target, const nlohmann::json& metadata,
                           bool dry_run) {
  return session
      .Send({.method = "PATCH",
             .path = absl::StrCat(target.path, "?fieldManager=", kProgram,
                                  dry_run ? "&dryRun=All" : ""),
             .body = apis::Serialize({{"metadata", metadata}}),
             .content_type = kube::kMergePatch})
      .status();
}

}  // namespace

Switch ClusterSwitch(const Installation& installation) {
  return {.label = "the cluster", .path = apis::kLease.Path(installation.controls)};
}

absl::StatusOr<Switches> ChooseSwitches(Session& session) {
  const Session::Options& options = session.options();
  SNUG_ASSIGN_OR_RETURN(std::vector<Name> names, ParseNames(options.names));
  // The context's namespace is too much to change by leaving something out.
  if (names.empty() && options.ns.empty() && options.selector.empty() && !options.all_namespaces)
    return Misuse("name a workload, such as deployment/web, or give -n NAMESPACE, -l or -A");
  SNUG_RETURN_IF_ERROR(session.Connect());
  if (!options.selector.empty()) return Selected(session);
  if (options.all_namespaces) {
    SNUG_ASSIGN_OR_RETURN(const Installation installation, Installation::Read(session));
    SNUG_RETURN_IF_ERROR(installation.Require());
    return Switches{ClusterSwitch(installation)};
  }
  if (names.empty()) names.push_back({"Namespace", options.ns});
  Switches switches;
  for (const Name& name : names) SNUG_RETURN_IF_ERROR(AddNamed(session, name, switches));
  return switches;
}

PodList PodsBelow(const Switches& switches, const Survey& survey) {
  PodList pods = survey.Pods();
  std::erase_if(pods, [&](const auto& pod) {
    return pod->meta().deleting() || pod->phase() == v1::POD_PHASE_FINISHED ||
           absl::c_none_of(switches,
                           [&](auto& each) { return Reaches(each, pod->meta(), survey); });
  });
  return pods;
}

absl::Status Pause(Session& session, const Switch& target, v1::Restore restore, bool uninstalling,
                   bool dry_run) {
  nlohmann::json annotations = {{std::string(apis::kPaused), "true"}};
  if (restore != v1::RESTORE_UNSPECIFIED)
    annotations[std::string(apis::kRestore)] = std::string(apis::RestoreValue(restore));
  if (uninstalling) annotations[apis::kUninstallingAnnotation] = "true";
  return PatchMetadata(session, target, {{"annotations", annotations}}, dry_run);
}

absl::Status Resume(Session& session, const Switch& target, bool dry_run) {
  const std::string paused(apis::kPaused);
  return PatchMetadata(session, target,
                       {{"labels", {{paused, nullptr}}},
                        {"annotations",
                         {{paused, nullptr},
                          {std::string(apis::kRestore), nullptr},
                          {apis::kUninstallingAnnotation, nullptr}}}},
                       dry_run);
}

}  // namespace snug::cli
