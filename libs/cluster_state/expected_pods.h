#pragma once

#include <map>
#include <string>

#include "libs/cluster_state/policy_view.h"
#include "libs/planner/bounds/quota.h"

// The pods that a namespace's workloads may create, for which a ResourceQuota must keep room.
namespace snug::cluster_state {

// By NameOfWorkload. It takes a pass over the namespace's workloads, and counts no pod.
using ExpectedPods = std::map<std::string, planner::Expected>;
ExpectedPods ExpectedIn(const std::string& ns, const PolicyView& policies,
                        const Objects<v1::Pod>& pods, const planner::LimitRanges& limit_ranges);

// Adds the custom controller of this pod, if it has no other pod to show its template.
void ExpectSiblingsOf(const v1::Pod& pod, const PolicyView& policies, ExpectedPods& all);
// Marks the workloads whose shrink is on trial.
void ExpectRollbacks(const ObjectList<v1::SizingRecord>& records, const PolicyView& policies,
                     const Objects<v1::Pod>& pods, ExpectedPods& all);

// "Deployment/web" for a pod of that.
std::string NameOfWorkload(const v1::ObjectMeta& pod, const PolicyView& policies);

}  // namespace snug::cluster_state
