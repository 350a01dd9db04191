#pragma once

#include <optional>
#include <string>

#include <absl/functional/function_ref.h>

#include "libs/apis/kinds.h"
#include "libs/workloads/kinds.h"
#include "libs/workloads/owner_chain.h"

// Where a workload's UsageHistory and SizingRecord are. `stored` is one of those two kinds. Twins
// are custom workloads in one namespace that differ only in their group.
namespace snug::workloads {

// The usual name: "deployment-web", "rollout-web", or "statefulset.apps.kruise.io-db" for a
// namesake of a built-in kind.
std::string StoredName(const apis::Kind& stored, const v1::ObjectRef& workload);

// "rollout.argoproj.io-web", for a workload that must leave the usual name to a twin.
std::string TwinName(const apis::Kind& stored, const v1::ObjectRef& workload);

// The group of a custom kind. It is empty for a built-in one, and if the reference leaves it out.
std::string CustomGroup(const v1::ObjectRef& workload);

// Whether twins would have the same usual name. If not, that is always the workload's own.
bool MayShareName(const v1::ObjectRef& workload);

// Whether an object whose target has that group is some other workload's.
bool IsOfTwin(const std::string& noted_group, const v1::ObjectRef& workload);

// Whether such an object has yet to note its group, which keeps it from a twin that comes later.
inline bool IsUnclaimed(const std::string& noted_group, const v1::ObjectRef& workload) {
  return noted_group.empty() && !CustomGroup(workload).empty();
}

// Gives the group that the object of that name notes, which may be empty; nothing if there is no
// such object.
using NotedGroup = absl::FunctionRef<std::optional<std::string>(const std::string& name)>;

// Which of the two names a custom workload's object has, or is to get. An object stays where it
// is, whichever twins come and go. One that notes no group may hold a mix, so no workload takes it
// that has a twin among `policies`, or that `was_twin`.
std::string ChooseStoredName(const apis::Kind& stored, const v1::ObjectRef& workload,
                             const PolicyList& policies, NotedGroup noted_group,
                             bool was_twin = false);

// Release 0.1.0 stored a namesake's objects under the name of the built-in workload. A namesake
// that has no object of its own inherits the one of this name. There is no such name while the
// built-in workload exists, or one of `policies` targets it or a twin.
std::optional<std::string> InheritedName(const apis::Kind& stored, const v1::ObjectRef& workload,
                                         const PolicyList& policies, const WorkloadLookup& lookup);

// A custom workload's name among the scales on the bus, such as "Rollout.argoproj.io/web".
std::string ScaleName(const v1::ObjectRef& workload);

// The name that release 0.1.0 knows. The watcher and its readers use it too, or a pause of the
// workload would go unseen in the midst of an upgrade.
inline std::string UngroupedScaleName(const v1::ObjectRef& workload) {
  return QualifiedKind(workload) + "/" + workload.name();
}

}  // namespace snug::workloads
