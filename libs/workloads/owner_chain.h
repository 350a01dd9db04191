#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "libs/resources/object_list.h"
#include "libs/workloads/kinds.h"
#include "snug/v1/meta.pb.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/workload.pb.h"

namespace snug::workloads {

// Finds a workload in the namespace at hand; null if it is not known.
using WorkloadLookup = std::function<std::shared_ptr<const v1::Workload>(const v1::ObjectRef&)>;

// Every known link of the pod's owner chain, from its controller up. It ends at one that Snug
// cannot read.
std::vector<v1::ObjectRef> OwnersOf(const v1::ObjectMeta& pod, const WorkloadLookup& lookup);

// What a policy may target to govern the pod: first its top-most built-in controller, then the
// links below that, and then each custom owner above. A ReplicaSet or Job too new to be known is
// traced by its name.
std::vector<v1::ObjectRef> TargetsOf(const v1::ObjectMeta& pod, const WorkloadLookup& lookup);

// The Deployment of a ReplicaSet, or the CronJob of a Job. Any other workload is its own.
v1::ObjectRef TopBuiltInOf(const v1::ObjectRef& workload, const WorkloadLookup& lookup);

// Whether the workload is among the pod's targets.
bool BelongsTo(const v1::ObjectMeta& pod, const v1::ObjectRef& workload,
               const WorkloadLookup& lookup);

inline bool Targets(const v1::SizingPolicy& policy, const v1::ObjectRef& workload) {
  return IsSame(policy.target(), workload);
}

// One that is not off comes first. Snug's own comes after the others that are on, and before the
// others that are off. Then the oldest, then by name.
bool Outranks(const v1::SizingPolicy& policy, const v1::SizingPolicy& other);

// Of the policies that target the pod, the one that outranks the others.
std::shared_ptr<const v1::SizingPolicy> GoverningPolicy(const v1::ObjectMeta& pod,
                                                        const PolicyList& policies,
                                                        const WorkloadLookup& lookup);

}  // namespace snug::workloads
