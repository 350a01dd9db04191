#pragma once

#include <optional>
#include <string>

#include "libs/cluster_state/policy_view.h"
#include "libs/workloads/stored_names.h"

// Where a workload's UsageHistory and SizingRecord are, among the objects that exist.
namespace snug::cluster_state {

// The workload's own key, unless it has no object there and inherits one.
template <typename Message>
ObjectKey StoredKey(const apis::Kind& kind, const Objects<Message>& stored,
                    const PolicyView& policies, const std::string& ns,
                    const v1::ObjectRef& workload, bool was_twin = false) {
  if (workloads::MayShareName(workload)) {
    const auto noted_group = [&](const std::string& name) {
      const auto object = stored.Find({.ns = ns, .name = name});
      return object ? std::optional(object->target().group()) : std::nullopt;
    };
    return {.ns = ns,
            .name = workloads::ChooseStoredName(
                kind, workload, policies.PoliciesFor({.ns = ns, .name = workload.name()}),
                noted_group, was_twin)};
  }
  const ObjectKey own{.ns = ns, .name = workloads::StoredName(kind, workload)};
  const std::optional<std::string> inherited = policies.InheritedName(kind, ns, workload);
  if (!inherited || stored.Find(own)) return own;
  const auto earlier = stored.Find({.ns = ns, .name = *inherited});
  if (!earlier || workloads::IsOfTwin(earlier->target().group(), workload)) return own;
  return {.ns = ns, .name = *inherited};
}

inline ObjectKey RecordKey(const Objects<v1::SizingRecord>& records,
                           const Objects<v1::UsageSummary>& histories, const PolicyView& policies,
                           const std::string& ns, const v1::ObjectRef& workload) {
  // A record is deleted whenever it is empty, so only the history shows that there was a twin.
  const bool was_twin =
      workloads::MayShareName(workload) &&
      histories.Find({.ns = ns, .name = workloads::TwinName(apis::kUsageHistory, workload)});
  return StoredKey(apis::kSizingRecord, records, policies, ns, workload, was_twin);
}

}  // namespace snug::cluster_state
