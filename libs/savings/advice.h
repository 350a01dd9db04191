#pragma once

#include <optional>
#include <string>

#include "libs/cluster_state/cluster_view.h"

// The advice on which a promise rests. No I/O.
namespace snug::savings {

using Policy = cluster_state::ClusterView::Policy;

// The target of the policy that governs the pod, or else what a label would enrol. So an operator's
// StatefulSet is a workload in its own right, unless a policy says otherwise.
std::optional<v1::ObjectRef> WorkloadOfPod(const v1::ObjectMeta& pod,
                                           const cluster_state::PolicyView& policies);

struct AdvisedWorkload {
  std::string ns;
  v1::ObjectRef ref;
  // The one that governs, or null, and all that target it, in order of rank.
  Policy policy;
  PolicyList policies;
};

struct AdviceSources {
  // Whose VPAs Snug writes into, beside those that name "snug". Unset if it writes into none.
  std::optional<std::string> recommender_name;
  // No advice but that of the view's histories is Snug's, and they are from Prometheus.
  bool histories_replaced = false;
};

// What a workload is advised, whether or not anything acts on that.
struct Advice {
  // The governing policy, or else the one that enrolment would make, with the advice as its status
  // and in a mode that changes running pods.
  Policy if_on;
  // "Snug", "Prometheus", or the autoscaler in whose status somebody else wrote it. Empty if there
  // is no advice.
  std::string source;
  // Either may be null. The second has somebody else's advice, beside Snug's.
  std::shared_ptr<const v1::UsageSummary> history;
  Policy other;

  // Of the container that has least; nothing without a history.
  std::optional<int64_t> Hours() const;
  // Whether it rests on too little to shrink on.
  bool IsThin() const;
  // Null if the history does not have it.
  const v1::ContainerSummary* SummaryOf(const std::string& container) const;
};

Advice AdviceOn(const AdvisedWorkload& workload, const v1::Namespace& ns,
                const cluster_state::ClusterView& view, const AdviceSources& sources);

// Whether it has no autoscaler because `snug.dev/mode` is off.
bool HasOptedOut(const AdvisedWorkload& workload, const v1::Namespace& ns,
                 const cluster_state::PolicyView& policies);

// Such as "VerticalPodAutoscaler web".
std::string NameOfPolicy(const v1::SizingPolicy& policy);

}  // namespace snug::savings
