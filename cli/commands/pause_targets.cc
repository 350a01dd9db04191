#include "cli/commands/pause_targets.h"

#include <absl/algorithm/container.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/read_custom.h"
#include "cli/commands/commands.h"
#include "libs/apis/fields.h"
#include "libs/apis/limit_settings.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

constexpr const apis::Kind& kVpa = apis::kVerticalPodAutoscaler;

v1::ObjectRef TargetOf(Json vpa) { return apis::ReadRef(vpa["spec"]["targetRef"]); }

PauseTarget PauseTargetOf(const apis::Kind& kind, Json object) {
  const v1::ObjectMeta meta = apis::ReadMeta(object);
  const Name name = Name::Of(workloads::Ref(kind, meta.name()));
  const bool is_namespace = kind.name == apis::kNamespace.name;
  PauseTarget found{name.ToString(), kind.Path(KeyOf(meta)),
                    is_namespace ? meta.name() : meta.namespace_()};
  if (!is_namespace) found.below = kind.name == kVpa.name ? Name::Of(TargetOf(object)) : name;
  return found;
}

// The scaler looks only at the top of a chain of built-in controllers.
bool IsTopMost(const apis::Kind& kind, const v1::ObjectMeta& meta) {
  if (kind.name == apis::kPod.name || kind.name == kVpa.name) return true;
  return Is(workloads::Ref(kind, meta.name()), workloads::kReplicaSet)
             ? !meta.has_controller()
             : !workloads::IsBuiltIn(meta.controller());
}

// Snug may be unable to read a custom workload, but always reads its VPAs.
absl::Status AddCustom(Session& session, const Name& name, PauseTargets& targets) {
  const size_t before = targets.size();
  SNUG_RETURN_IF_ERROR(session.List(kVpa, session.ns(), [&](Json vpa) {
    if (!name.Is(TargetOf(vpa))) return;
    targets.push_back(PauseTargetOf(kVpa, vpa));
    targets.back().custom_api_version = vpa["spec"]["targetRef"]["apiVersion"].String();
  }));
  if (targets.size() > before) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("no VerticalPodAutoscaler targets ", name.ToString(),
                                          "; see `kubectl get vpa -n ", session.ns(), "`"));
}

absl::Status AddNamed(Session& session, const Name& name, PauseTargets& targets) {
  const apis::Kind* kind = FindKind(name.kind + "." + name.group);
  if (kind == nullptr) return AddCustom(session, name, targets);
  const std::string ns = kind->name == apis::kNamespace.name ? "" : session.ns();
  SNUG_ASSIGN_OR_RETURN(const JsonDocument object,
                        session.GetIfExists(kind->Path({ns, name.name})));
  if (!object.root()) return NoSuch(name, ns);
  const v1::ObjectMeta meta = apis::ReadMeta(object.root());
  if (!IsTopMost(*kind, meta)) return NotTopMost(name, Name::Of(meta.controller()));
  targets.push_back(PauseTargetOf(*kind, object.root()));
  return absl::OkStatus();
}

absl::StatusOr<PauseTargets> Selected(Session& session) {
  const std::string& selector = session.options().selector;
  PauseTargets targets;
  for (const apis::Kind& kind : workloads::kKinds) {
    const auto add = [&](Json object) {
      if (!IsTopMost(kind, apis::ReadMeta(object))) return;
      PauseTarget& added = targets.emplace_back(PauseTargetOf(kind, object));
      if (session.ns().empty()) added.label += " in " + added.ns;
    };
    SNUG_RETURN_IF_ERROR(session.List(kind, session.ns(), add, selector));
  }
  if (targets.empty()) return NoneLabelled(selector);
  return targets;
}

bool Reaches(const PauseTarget& each, const v1::ObjectMeta& pod, const ClusterSnapshot& snapshot) {
  if (!each.ns.empty() && pod.namespace_() != each.ns) return false;
  if (each.below.kind == apis::kPod.name) return each.below.name == pod.name();
  return each.below.kind.empty() ||
         workloads::BelongsTo(pod, each.below.ToRef(),
                              snapshot.view().policies().WorkloadsIn(each.ns));
}

absl::Status PatchMetadata(Session& session, const PauseTarget& target,
                           const nlohmann::json& metadata, bool dry_run) {
  return session
      .Send({.method = "PATCH",
             .path = absl::StrCat(target.path, "?fieldManager=", kProgram,
                                  dry_run ? "&dryRun=All" : ""),
             .body = apis::Serialize({{"metadata", metadata}}),
             .content_type = kube::kMergePatch})
      .status();
}

// Somebody else may count on a freeze that lasts longer, and may set one at this moment.
absl::StatusOr<absl::Time> ExtendFreeze(Session& session, const PauseTarget& target,
                                        absl::Time until, bool dry_run) {
  constexpr int kMostTries = 10;
  for (int tries = 1;; ++tries) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument object, session.Send({.path = target.path}));
    const Json metadata = object["metadata"];
    const absl::string_view text = metadata["annotations"][apis::kFrozenUntilAnnotation].Text();
    const absl::Time present = apis::ReadFrozenUntil(text);
    const bool is_unreadable = present == absl::InfiniteFuture();
    if (present > until && !is_unreadable) {
      session.Note(absl::StrCat(target.label, " stays frozen until ", FormatSeconds(present),
                                "; to end that sooner, run `kubectl snug unfreeze` first"));
      return present;
    }
    const absl::Status status =
        PatchMetadata(session, target,
                      {{"resourceVersion", metadata["resourceVersion"].String()},
                       {"annotations", {{apis::kFrozenUntilAnnotation, FormatSeconds(until)}}}},
                      dry_run);
    if (absl::IsAborted(status) && tries < kMostTries) continue;
    SNUG_RETURN_IF_ERROR(status);
    if (is_unreadable) {
      session.Note(absl::StrCat("this replaces the freeze of ", target.label, " until \"",
                                ShortUtf8(text), "\", which is no time and so had no end"));
    }
    return until;
  }
}

absl::StatusOr<absl::Time> SetFreeze(Session& session, const PauseTarget& target,
                                     std::optional<absl::Time> until, bool dry_run) {
  if (until) return ExtendFreeze(session, target, *until, dry_run);
  SNUG_RETURN_IF_ERROR(PatchMetadata(
      session, target, {{"annotations", {{apis::kFrozenUntilAnnotation, nullptr}}}}, dry_run));
  return absl::InfinitePast();
}

}  // namespace

PauseTarget ClusterPauseTarget(const Installation& installation) {
  return {.label = "the cluster", .path = apis::kLease.Path(installation.controls)};
}

absl::StatusOr<PauseTargets> ChoosePauseTargets(Session& session) {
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
    return PauseTargets{ClusterPauseTarget(installation)};
  }
  if (names.empty()) names.push_back({"Namespace", options.ns});
  PauseTargets targets;
  for (const Name& name : names) SNUG_RETURN_IF_ERROR(AddNamed(session, name, targets));
  return targets;
}

PodList PodsBelow(const PauseTargets& targets, const ClusterSnapshot& snapshot) {
  PodList pods = snapshot.Pods();
  std::erase_if(pods, [&](const auto& pod) {
    return pod->meta().deleting() || pod->phase() == v1::POD_PHASE_FINISHED ||
           absl::c_none_of(targets,
                           [&](auto& each) { return Reaches(each, pod->meta(), snapshot); });
  });
  return pods;
}

absl::Status Pause(Session& session, const PauseTarget& target, v1::Restore restore,
                   bool uninstalling, bool dry_run) {
  nlohmann::json annotations = {{std::string(apis::kPaused), "true"}};
  if (restore != v1::RESTORE_UNSPECIFIED)
    annotations[std::string(apis::kRestore)] = std::string(apis::RestoreValue(restore));
  if (uninstalling) annotations[apis::kUninstallingAnnotation] = "true";
  return PatchMetadata(session, target, {{"annotations", annotations}}, dry_run);
}

absl::Status Resume(Session& session, const PauseTarget& target, bool dry_run) {
  nlohmann::json metadata = {{"annotations", {{apis::kUninstallingAnnotation, nullptr}}}};
  for (const absl::string_view key : {apis::kPaused, apis::kPause, apis::kRestore})
    metadata["labels"][std::string(key)] = metadata["annotations"][std::string(key)] = nullptr;
  return PatchMetadata(session, target, metadata, dry_run);
}

absl::StatusOr<absl::Time> Freeze(Session& session, const PauseTarget& target,
                                  std::optional<absl::Time> until, bool dry_run) {
  SNUG_ASSIGN_OR_RETURN(const absl::Time end, SetFreeze(session, target, until, dry_run));
  if (target.custom_api_version.empty()) return end;
  // The VPA may be replaced meanwhile.
  const absl::StatusOr<std::string> path = PathOfCustom(
      session,
      {.ns = target.ns, .ref = target.below.ToRef(), .api_version = target.custom_api_version});
  const absl::StatusOr<absl::Time> own =
      path.ok() ? SetFreeze(session, {target.below.ToString(), *path}, until, dry_run)
                : path.status();
  if (own.ok()) return std::max(end, *own);
  session.Note(absl::StrCat("only the VPA of ", target.below.ToString(),
                            " was annotated: ", own.status().message()));
  return end;
}

}  // namespace snug::cli
