#include "libs/savings/replacements.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/apis/workload.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/first_size.h"
#include "libs/resources/pod_totals.h"
#include "libs/savings/outlook.h"
#include "libs/workloads/custom_owners.h"

namespace snug::savings {
namespace {

std::string IdOf(const v1::ObjectRef& ref) {
  return absl::StrCat(ref.group(), "/", ref.kind(), "/", ref.name());
}

// A container that the template lacks was injected, and would be again.
v1::Pod WithSizesOf(const v1::Pod& written, const v1::Pod& running) {
  const v1::Pod first = WithFirstSizes(running);
  v1::Pod pod = first;
  *pod.mutable_containers() = written.containers();
  for (const v1::Container& container : first.containers()) {
    const auto twin =
        std::ranges::find(*pod.mutable_containers(), container.name(), &v1::Container::name);
    if (twin == pod.mutable_containers()->end()) {
      *pod.add_containers() = container;
    } else if (container.has_runtime()) {
      *twin->mutable_runtime() = container.runtime();
    }
  }
  pod.clear_pod_original();
  pod.clear_pod_resources();
  if (written.has_pod_resources()) *pod.mutable_pod_resources() = written.pod_resources();
  return pod;
}

}  // namespace

Replacements::Replacements(const PodList& pods, const cluster_state::PolicyView& policies,
                           InputsFor inputs_for, absl::Time now)
    : policies_(policies), inputs_for_(std::move(inputs_for)), now_(now) {
  for (const auto& pod : pods) {
    const v1::ObjectMeta& meta = pod->meta();
    const auto [workload, is_new] = workloads_.try_emplace(IdOf(meta.controller()));
    if (is_new) workload->second = IdOf(WorkloadOfPod(meta, policies).value_or(meta.controller()));
    if (pod->phase() == v1::POD_PHASE_RUNNING && !meta.deleting())
      nodes_[workload->second].insert(pod->node_name());
  }
}

apis::CpuAndMemory Replacements::RequestsFor(const v1::Pod& pod,
                                             const std::optional<Policy>& promised) {
  const std::string controller = IdOf(pod.meta().controller());
  const auto [found, is_new] = known_.try_emplace(
      {controller, promised.has_value(), TotalRequests(pod), TotalRequests(WithFirstSizes(pod))});
  apis::CpuAndMemory& most = found->second;
  if (!is_new) return most;
  planner::PlanInputs inputs = inputs_for_(pod, promised);
  inputs.ignore_waits = promised.has_value();
  // The drain would leave no sibling for a new pod to match.
  if (nodes_[workloads_[controller]].size() <= 1)
    inputs.requests_of_siblings = planner::PlanInputs().requests_of_siblings;
  most = RequestsOfReplacement(pod, inputs, now_);
  // The template may have changed, or somebody else may have resized the pod.
  const workloads::WorkloadLookup lookup = policies_.WorkloadsIn(pod.meta().namespace_());
  if (const auto top = lookup(workloads::TopBuiltInOf(pod.meta().controller(), lookup));
      top && top->has_pod_template()) {
    const v1::Pod written =
        planner::AsCreated(apis::PodFrom(top->pod_template()), inputs.limit_ranges);
    const auto [cores, bytes] = RequestsOfReplacement(WithSizesOf(written, pod), inputs, now_);
    most = {std::max(most.cores, cores), std::max(most.bytes, bytes)};
  }
  return most;
}

}  // namespace snug::savings
