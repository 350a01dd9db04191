#include "cli/cluster/read_snapshot.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>

#include "cli/cluster/read_custom.h"
#include "cli/commands/commands.h"
#include "libs/apis/pod.h"
#include "libs/base/status.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/plan_pod.h"
#include "libs/resources/selector.h"

namespace snug::cli {
namespace {

class Reader {
 public:
  Reader(Session& session, std::string ns, ClusterSnapshot& snapshot, OnObject on_object = nullptr)
      : session_(session),
        ns_(std::move(ns)),
        snapshot_(snapshot),
        on_object_(std::move(on_object)) {}

  // What users and Kubernetes have made.
  absl::Status ReadObjects() {
    shows_progress_ = true;
    SNUG_RETURN_IF_ERROR(ReadNamespaces());
    SNUG_RETURN_IF_ERROR(ReadPods());
    for (const apis::Kind& kind : workloads::kKinds) SNUG_RETURN_IF_ERROR(Read(kind, ns_));
    SNUG_RETURN_IF_ERROR(ReadVpas());
    for (const apis::Kind& kind :
         {apis::kKatalystVpa, apis::kSimpleAutoScaler, apis::kHorizontalPodAutoscaler,
          apis::kLimitRange, apis::kResourceQuota}) {
      SNUG_RETURN_IF_ERROR(IfAllowed(kind, Read(kind, ns_)));
    }
    ReadCustomWorkloads(session_, snapshot_);
    // The headroom of one namespace depends on these of all.
    SNUG_RETURN_IF_ERROR(IfAllowed(apis::kNode, Read(apis::kNode, "")));
    for (const apis::Kind& kind : apis::kElasticQuotas) SNUG_RETURN_IF_ERROR(ReadWhole(kind));
    return absl::OkStatus();
  }

  // What else a plan for a running pod depends on.
  absl::Status ReadForPlans() {
    ReadUsage();
    for (const apis::Kind& kind : {apis::kUsageHistory, apis::kSizingRecord})
      SNUG_RETURN_IF_ERROR(IfAllowed(kind, Read(kind, ns_)));
    return ns_.empty() ? absl::OkStatus() : IfAllowed(apis::kPod, ReadNeighbours());
  }

  absl::Status ReadPods() {
    SNUG_RETURN_IF_ERROR(Read(apis::kPod, ns_));
    snapshot_.CountPodsOnNodes();
    return absl::OkStatus();
  }

  void ReadUsage() {
    if (const absl::Status status = Read(apis::kPodMetrics, ns_); !status.ok())
      session_.Note(absl::StrCat("metrics.k8s.io gives no present use: ", status.message()));
  }

  void NoteForbidden() {
    if (forbidden_.empty()) return;
    session_.Note(absl::StrCat("you may not list all ", absl::StrJoin(forbidden_, ", "),
                               ", so what they would change is left out"));
  }

 private:
  absl::Status ReadNamespaces() {
    if (ns_.empty()) return IfAllowed(apis::kNamespace, Read(apis::kNamespace, ""));
    const absl::StatusOr<JsonDocument> object =
        session_.Send({.path = apis::kNamespace.Path({.name = ns_})});
    if (absl::IsNotFound(object.status())) return NoSuch({"Namespace", ns_}, "");
    if (!object.ok()) return IfAllowed(apis::kNamespace, object.status());
    if (on_object_) on_object_(apis::kNamespace, object->root());
    return snapshot_.Add(apis::kNamespace, object->root());
  }

  // The API server refuses a kind that the user has no rule for, even if it does not serve it.
  absl::Status ReadVpas() {
    const absl::Status status = Read(apis::kVerticalPodAutoscaler, ns_);
    if (!absl::IsPermissionDenied(status)) return status;
    SNUG_ASSIGN_OR_RETURN(const JsonDocument group,
                          session_.GetIfExists(apis::kVerticalPodAutoscaler.GroupPath()));
    return group.root() ? status : absl::OkStatus();
  }

  // What is free on a node depends on the pods of all namespaces, but matters only to one that
  // grows.
  absl::Status ReadNeighbours() {
    const cluster_state::ClusterView& view = snapshot_.view();
    std::set<std::string> nodes;
    for (const auto& pod : view.headroom().pods().ListAll()) {
      if (!view.headroom().nodes().RoomFor(*pod) || nodes.contains(pod->node_name())) continue;
      const planner::Decision plan = PlanPod(*pod, view.InputsForRunningPod(*pod), absl::Now());
      if (plan.evicts || (plan.pod && planner::Grows(*pod, *plan.pod)))
        nodes.insert(pod->node_name());
    }
    const auto add = [&](Json object) {
      absl::StatusOr<v1::Pod> pod = apis::PodFromJson(object);
      if (pod.ok() && pod->meta().namespace_() != ns_) snapshot_.AddNeighbour(*pod);
    };
    for (const std::string& node : nodes) {
      session_.terminal().Progress("Reading the pods on " + node);
      SNUG_RETURN_IF_ERROR(session_.List(apis::kPod, "", add, "", "spec.nodeName=" + node));
    }
    snapshot_.CountPodsOnNodes();
    return absl::OkStatus();
  }

  absl::Status ReadWhole(const apis::Kind& kind) {
    const absl::Status status = Read(kind, "");
    if (absl::IsPermissionDenied(status) && !ns_.empty())
      SNUG_RETURN_IF_ERROR(IfAllowed(kind, Read(kind, ns_)));
    return IfAllowed(kind, status);
  }

  absl::Status Read(const apis::Kind& kind, const std::string& ns) {
    if (shows_progress_) session_.terminal().Progress(absl::StrCat("Reading ", kind.plural));
    return session_.List(kind, ns, [&](Json object) {
      if (on_object_) on_object_(kind, object);
      if (const absl::Status status = snapshot_.Add(kind, object); !status.ok()) {
        const ObjectKey key{object["metadata"]["namespace"].String(),
                            object["metadata"]["name"].String()};
        session_.Note(
            absl::StrCat(kind.name, " ", key.ToString(), " is malformed: ", status.message()));
      }
    });
  }

  absl::Status IfAllowed(const apis::Kind& kind, const absl::Status& status) {
    if (!absl::IsPermissionDenied(status)) return status;
    forbidden_.emplace(kind.plural);
    return absl::OkStatus();
  }

  Session& session_;
  const std::string ns_;
  ClusterSnapshot& snapshot_;
  const OnObject on_object_;
  bool shows_progress_ = false;
  std::set<std::string> forbidden_;
};

absl::Status WhyNoWorkload(const Name& name, const std::string& ns,
                           const ClusterSnapshot& snapshot) {
  const cluster_state::PolicyView& policies = snapshot.view().policies();
  if (name.kind == apis::kNamespace.name) return Misuse("give a namespace as -n " + name.name);
  if ((name.kind == apis::kPod.name && snapshot.FindPod({ns, name.name})) ||
      (name.kind == apis::kVerticalPodAutoscaler.name && policies.vpas().Find({ns, name.name})))
    return Invalid(name.ToString(), " belongs to no workload that runs; see `kubectl snug report`");
  auto object = policies.WorkloadsIn(ns)(name.ToRef());
  if (!object) {
    for (const auto& link : policies.CustomWorkloadsIn(ns)) {
      if (link->meta().problem().empty() && name.Is(workloads::RefOf(*link))) object = link;
    }
  }
  if (!object || (!object->meta().problem().empty() && object->meta().uid().empty()))
    return NoSuch(name, ns);
  for (const Workload& each : snapshot.Workloads()) {
    const auto is_below = [&](const auto& pod) {
      return workloads::BelongsTo(pod->meta(), workloads::RefOf(*object), policies.WorkloadsIn(ns));
    };
    if (each.ns == ns && !workloads::IsBuiltIn(object->meta().controller()) &&
        absl::c_any_of(each.pods, is_below))
      return Invalid("the pods of ", name.ToString(), " are sized as ", each.name().ToString(),
                     "; name that");
  }
  if (!object->meta().has_controller())
    return Invalid(name.ToString(), " has no pod that runs; see `kubectl snug report`");
  return NotTopMost(name, Name::Of(object->meta().controller()));
}

// Without a group, "sts/db" means the built-in workload, and a namesake only if there is none.
void ResolveGroup(Name& name, const std::string& ns, const std::vector<Workload>& all) {
  if (!name.group.empty()) return;
  std::set<std::string> groups;
  for (const Workload& each : all) {
    if ((ns.empty() || each.ns == ns) && each.ref.kind() == name.kind &&
        each.ref.name() == name.name)
      groups.insert(workloads::NamesakeGroup(each.ref));
  }
  if (!groups.empty()) name.group = *groups.begin();
}

absl::StatusOr<std::unique_ptr<ClusterSnapshot>> EmptySnapshot(Session& session) {
  SNUG_ASSIGN_OR_RETURN(Installation installation, Installation::Read(session));
  if (!installation.hidden.ok()) {
    session.Note(absl::StrCat("you may not list leases in ", installation.controls.ns,
                              ", so the scaler is taken to have its default settings, unpaused"));
  }
  return std::make_unique<ClusterSnapshot>(std::move(installation));
}

absl::Status Choose(const Session& session, std::vector<Workload> all, bool bare_pods,
                    Choice& choice) {
  const std::string& ns = session.ns();
  // The flag has been checked, and only an empty one is no selector.
  const Selector selector = ParseSelector(session.options().selector).value_or(Selector());
  for (Name& name : choice.names) ResolveGroup(name, ns, all);
  for (Workload& workload : all) {
    const bool named = absl::c_any_of(choice.names, std::bind_front(IsNamed, std::cref(workload)));
    if ((ns.empty() || workload.ns == ns) && (choice.names.empty() || named) &&
        MeetsAll(choice.snapshot->LabelsOf(workload), selector))
      choice.workloads.push_back(std::move(workload));
  }
  for (const Name& name : choice.names) {
    if (bare_pods && name.kind == apis::kPod.name && choice.snapshot->FindPod({ns, name.name}))
      continue;
    if (absl::c_none_of(choice.workloads,
                        [&](const Workload& each) { return IsNamed(each, name); }))
      return WhyNoWorkload(name, ns, *choice.snapshot);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<ClusterSnapshot>> ReadSnapshot(Session& session,
                                                              const std::string& ns,
                                                              const OnObject& on_object) {
  SNUG_ASSIGN_OR_RETURN(auto snapshot, EmptySnapshot(session));
  Reader reader(session, ns, *snapshot, on_object);
  SNUG_RETURN_IF_ERROR(reader.ReadObjects());
  SNUG_RETURN_IF_ERROR(reader.ReadForPlans());
  reader.NoteForbidden();
  return snapshot;
}

absl::Status RereadPods(Session& session, const std::string& ns, ClusterSnapshot& snapshot) {
  snapshot.ForgetPods();
  Reader reader(session, ns, snapshot);
  SNUG_RETURN_IF_ERROR(reader.ReadPods());
  reader.ReadUsage();
  return absl::OkStatus();
}

bool IsNamed(const Workload& workload, const Name& name) {
  const auto has_name = [&](const auto& each) { return each->meta().name() == name.name; };
  if (name.kind == apis::kPod.name)
    return absl::c_any_of(workload.pods, has_name) || name.Is(workload.ref);
  if (name.kind == apis::kVerticalPodAutoscaler.name)
    return absl::c_any_of(workload.policies, has_name);
  return name.Is(workload.ref);
}

absl::StatusOr<Choice> ChooseWorkloads(Session& session, bool bare_pods,
                                       const OnObject& on_object) {
  Choice choice;
  SNUG_ASSIGN_OR_RETURN(choice.names, ParseNames(session.options().names));
  SNUG_RETURN_IF_ERROR(session.Connect());
  SNUG_ASSIGN_OR_RETURN(choice.snapshot, ReadSnapshot(session, session.ns(), on_object));
  SNUG_RETURN_IF_ERROR(Choose(session, choice.snapshot->Workloads(), bare_pods, choice));
  return choice;
}

absl::StatusOr<Choice> ChooseAmongAllWorkloads(Session& session, const OnObject& on_object) {
  Choice choice;
  SNUG_ASSIGN_OR_RETURN(choice.names, ParseNames(session.options().names));
  SNUG_RETURN_IF_ERROR(session.Connect());
  SNUG_ASSIGN_OR_RETURN(choice.snapshot, EmptySnapshot(session));
  Reader reader(session, session.ns(), *choice.snapshot, on_object);
  SNUG_RETURN_IF_ERROR(reader.ReadObjects());
  reader.NoteForbidden();
  SNUG_RETURN_IF_ERROR(
      Choose(session, choice.snapshot->AllWorkloads(), /*bare_pods=*/false, choice));
  return choice;
}

}  // namespace snug::cli
