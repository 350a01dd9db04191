#pragma once

#include <optional>
#include <string>

#include "libs/apis/kinds.h"
#include "libs/workloads/kinds.h"
#include "libs/workloads/owner_chain.h"

// Where a workload's UsageHistory and SizingRecord are. `stored` is one of those two kinds.
namespace snug::workloads {

// "deployment-web", or "statefulset.apps.kruise.io-db" for a namesake of a built-in kind.
std::string StoredName(const apis::Kind& stored, const v1::ObjectRef& workload);

// Release 0.1.0 stored a namesake's objects under the name of the built-in workload. A namesake
// that has no object of its own inherits the one of this name. There is no such name while the
// built-in workload exists, or one of `policies` targets it.
std::optional<std::string> InheritedName(const apis::Kind& stored, const v1::ObjectRef& workload,
                                         const PolicyList& policies, const WorkloadLookup& lookup);

// A custom workload's name among the scales on the bus. The watcher and its readers must agree on
// it in the midst of an upgrade too, or a pause of the workload goes unseen.
inline std::string ScaleName(const v1::ObjectRef& workload) {
  return QualifiedKind(workload) + "/" + workload.name();
}

}  // namespace snug::workloads
