#include "libs/workloads/stored_names.h"

#include <absl/algorithm/container.h>

#include "libs/apis/stored_name.h"

namespace snug::workloads {

std::string StoredName(const apis::Kind& stored, const v1::ObjectRef& workload) {
  return apis::StoredName(stored, QualifiedKind(workload), workload.name());
}

std::optional<std::string> InheritedName(const apis::Kind& stored, const v1::ObjectRef& workload,
                                         const PolicyList& policies, const WorkloadLookup& lookup) {
  if (NamesakeGroup(workload).empty()) return std::nullopt;
  const v1::ObjectRef built_in = Ref(workload.kind(), workload.name());
  if (lookup(built_in) ||
      absl::c_any_of(policies, [&](const auto& policy) { return Targets(*policy, built_in); }))
    return std::nullopt;
  return StoredName(stored, built_in);
}

}  // namespace snug::workloads
