#include "cli/report/replacements.h"

#include <set>

#include "cli/cluster/advice.h"
#include "libs/resources/first_size.h"
#include "libs/resources/pod_totals.h"
#include "libs/savings/outlook.h"

namespace snug::cli {
namespace {

v1::Pod WithSizesOf(const v1::Pod& written, v1::Pod pod) {
  *pod.mutable_containers() = written.containers();
  pod.clear_pod_original();
  pod.clear_pod_resources();
  if (written.has_pod_resources()) *pod.mutable_pod_resources() = written.pod_resources();
  return pod;
}

}  // namespace

Replacements::Replacements(const ClusterSnapshot& snapshot, absl::Time now)
    : snapshot_(snapshot), now_(now) {
  for (const Workload& workload : snapshot.Workloads()) {
    const auto origin = std::make_shared<Origin>();
    if (workload.pod_template) origin->written = PodAsWritten(workload, snapshot);
    std::set<absl::string_view> nodes;
    for (const auto& pod : workload.pods) {
      origins_[KeyOf(pod->meta())] = origin;
      if (pod->phase() == v1::POD_PHASE_RUNNING) nodes.insert(pod->node_name());
    }
    origin->is_on_one_node = nodes.size() <= 1;
  }
}

apis::CpuAndMemory Replacements::RequestsFor(const v1::Pod& pod,
                                             const std::optional<Policy>& promised) {
  std::shared_ptr<const Origin>& origin = origins_[KeyOf(pod.meta())];
  if (!origin) origin = std::make_shared<Origin>();
  const auto [found, is_new] =
      known_.try_emplace({origin.get(), pod.meta().controller().name(), promised.has_value(),
                          TotalRequests(pod), TotalRequests(WithFirstSizes(pod))});
  apis::CpuAndMemory& most = found->second;
  if (!is_new) return most;
  planner::PlanInputs inputs = snapshot_.InputsFor(pod, promised);
  inputs.ignore_waits = promised.has_value();
  // The drain would leave no sibling for a new pod to match.
  if (origin->is_on_one_node)
    inputs.requests_of_siblings = planner::PlanInputs().requests_of_siblings;
  most = savings::RequestsOfReplacement(pod, inputs, now_);
  // The template may have changed, or somebody else may have resized the pod.
  if (const std::optional<v1::Pod>& written = origin->written) {
    const auto [cores, bytes] =
        savings::RequestsOfReplacement(WithSizesOf(*written, pod), inputs, now_);
    most = {std::max(most.cores, cores), std::max(most.bytes, bytes)};
  }
  return most;
}

}  // namespace snug::cli
