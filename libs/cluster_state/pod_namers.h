#pragma once

#include "libs/cluster_state/policy_view.h"
#include "libs/workloads/custom_owners.h"

namespace snug::cluster_state {

// What may have named a pod that is gone: each built-in workload of the namespace, and the custom
// links below this one. An owner above it often has the same name, and would pass for a rival.
inline ObjectList<v1::Workload> PodNamersFor(const PolicyView& view, const std::string& ns,
                                             const v1::ObjectRef& workload) {
  ObjectList<v1::Workload> namers = view.AllWorkloadsIn(ns);
  if (workloads::IsBuiltIn(workload)) return namers;
  const workloads::WorkloadLookup lookup = view.WorkloadsIn(ns);
  for (auto& link : view.CustomWorkloadsIn(ns)) {
    if (workloads::IsAmong(workload, workloads::CustomOwnersOf(link->meta(), lookup)))
      namers.push_back(std::move(link));
  }
  return namers;
}

}  // namespace snug::cluster_state
