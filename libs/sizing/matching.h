#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "snug/v1/meta.pb.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/workload.pb.h"

namespace snug::sizing {

using Policies = std::vector<std::shared_ptr<const v1::SizingPolicy>>;

// Finds a workload in the namespace at hand; null if it is not known.
using WorkloadLookup = std::function<std::shared_ptr<const v1::Workload>(const v1::ObjectRef&)>;

// Whether Snug watches workloads of this kind.
bool IsBuiltInKind(const std::string& kind);

// What a policy may target to govern the pod: its top-most built-in controller, and a custom
// controller above that. A ReplicaSet or Job that is too new to be known is traced by its name.
std::vector<v1::ObjectRef> TargetsOf(const v1::ObjectMeta& pod, const WorkloadLookup& lookup);

inline bool Targets(const v1::SizingPolicy& policy, const v1::ObjectRef& workload) {
  return policy.target().name() == workload.name() && policy.target().kind() == workload.kind();
}

// Of the policies that target the pod: one that is not off, then the oldest, then by name.
std::shared_ptr<const v1::SizingPolicy> GoverningPolicy(const v1::ObjectMeta& pod,
                                                        const Policies& policies,
                                                        const WorkloadLookup& lookup);

}  // namespace snug::sizing
