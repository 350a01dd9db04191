#pragma once

#include <array>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "libs/apis/kinds.h"
#include "libs/apis/workload.h"
#include "libs/base/json.h"
#include "snug/v1/meta.pb.h"
#include "snug/v1/workload.pb.h"

// The kinds of workload that Snug watches, which it calls built-in. Any other kind is custom, even
// if it has the name of one of these, as OpenKruise's StatefulSet and Volcano's Job do.
namespace snug::workloads {

struct WorkloadKind : apis::Kind {
  // As kubectl takes it.
  absl::string_view short_name;
  // Makes the message from an object. Call it through FromJson, which adds the group and the kind.
  absl::StatusOr<v1::Workload> (*adapter)(Json object);
  // The fields that lead to the pod template.
  absl::string_view template_path = "spec.template";
};

// A new kind takes a row here, and rules in the services' roles.
inline constexpr auto kKinds = std::to_array<WorkloadKind>({
    {{"apps/v1", "Deployment", "deployments"}, "deploy", apis::ReplicatedFromJson},
    {{"apps/v1", "ReplicaSet", "replicasets"}, "rs", apis::ReplicatedFromJson},
    {{"apps/v1", "StatefulSet", "statefulsets"}, "sts", apis::ReplicatedFromJson},
    {{"apps/v1", "DaemonSet", "daemonsets"}, "ds", apis::DaemonSetFromJson},
    {{"batch/v1", "Job", "jobs"}, "job", apis::JobFromJson},
    {{"batch/v1", "CronJob", "cronjobs"},
     "cj",
     apis::CronJobFromJson,
     "spec.jobTemplate.spec.template"},
    {{"v1", "ReplicationController", "replicationcontrollers"},
     "rc",
     apis::ReplicationControllerFromJson},
});

// Kubernetes requires a dot in the group of a custom kind. So a group without one means the
// built-in kind, whether it is a legacy group such as "extensions", a slip, or left out.
constexpr bool IsCustomGroup(absl::string_view group) {
  return std::string_view(group.data(), group.size()).find('.') != std::string_view::npos;
}

// Null for a custom kind.
constexpr const WorkloadKind* FindKind(absl::string_view group, absl::string_view name) {
  for (const WorkloadKind& kind : kKinds) {
    if (kind.name == name && (!IsCustomGroup(group) || kind.Group() == group)) return &kind;
  }
  return nullptr;
}
const WorkloadKind* FindKind(const v1::ObjectRef& ref);

// The kinds that some rule singles out.
inline constexpr const WorkloadKind& kDeployment = *FindKind("apps", "Deployment");
inline constexpr const WorkloadKind& kReplicaSet = *FindKind("apps", "ReplicaSet");
inline constexpr const WorkloadKind& kStatefulSet = *FindKind("apps", "StatefulSet");
inline constexpr const WorkloadKind& kDaemonSet = *FindKind("apps", "DaemonSet");
inline constexpr const WorkloadKind& kJob = *FindKind("batch", "Job");
inline constexpr const WorkloadKind& kCronJob = *FindKind("batch", "CronJob");

// `kind` is passed because the items of a list do not carry theirs.
absl::StatusOr<v1::Workload> FromJson(const WorkloadKind& kind, Json object);
Json PodTemplateOf(const WorkloadKind& kind, Json object);

v1::ObjectRef Ref(const std::string& kind, const std::string& name, const std::string& group = "");
v1::ObjectRef Ref(const apis::Kind& kind, const std::string& name);
v1::ObjectRef RefOf(const v1::Workload& workload);

// Compare references with these, and never by `kind()` alone.
bool Is(const v1::ObjectRef& ref, const WorkloadKind& kind);
inline bool IsBuiltIn(const v1::ObjectRef& ref) { return FindKind(ref) != nullptr; }
// Also true of a namesake. It is for rules that only protect a pod: a run of Volcano's Job must not
// be interrupted either, and a pod of OpenKruise's DaemonSet is tied to its node too.
inline bool IsOrIsNamedAfter(const v1::ObjectRef& ref, const WorkloadKind& kind) {
  return ref.kind() == kind.name;
}
// A reference to a custom kind that leaves out the group matches that kind in any group.
bool IsSameKind(const v1::ObjectRef& a, const v1::ObjectRef& b);
inline bool IsSame(const v1::ObjectRef& a, const v1::ObjectRef& b) {
  return a.name() == b.name() && IsSameKind(a, b);
}

// The group of a namesake, which is a custom kind with the name of a built-in one. It is empty for
// all other kinds, so it can go into a key however the reference spells its group.
std::string NamesakeGroup(const v1::ObjectRef& ref);
// "StatefulSet", or "StatefulSet.apps.kruise.io" for a namesake.
std::string QualifiedKind(const v1::ObjectRef& ref);

}  // namespace snug::workloads
