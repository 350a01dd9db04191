#include "cli/cluster/advice.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/first_size.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/custom_owners.h"

namespace snug::cli {
namespace {

savings::AdvisedWorkload Advised(const Workload& workload) {
  return {workload.ns, workload.ref, workload.policy, workload.policies};
}

}  // namespace

Advice AdviceOn(const Workload& workload, const ClusterSnapshot& snapshot) {
  const Installation& installation = snapshot.installation();
  savings::AdviceSources sources{.histories_replaced = snapshot.histories_replaced()};
  if ((installation.found || !installation.hidden.ok()) && !installation.dry_run)
    sources.recommender_name = installation.recommender_name;
  return savings::AdviceOn(Advised(workload), snapshot.NamespaceOf(workload.ns), snapshot.view(),
                           sources);
}

bool HasOptedOut(const Workload& workload, const ClusterSnapshot& snapshot) {
  return savings::HasOptedOut(Advised(workload), snapshot.NamespaceOf(workload.ns),
                              snapshot.view().policies());
}

NewPod NewPodFrom(v1::Pod pod_template, Policy policy, const ClusterSnapshot& snapshot) {
  planner::PlanInputs inputs = snapshot.view().InputsForNewPod(pod_template, std::move(policy));
  // What is free on the nodes just now says nothing of what a template should ask for.
  inputs.headroom = [all = std::move(inputs.headroom)](const planner::Growth& growth) {
    planner::Ceilings ceilings = all(growth);
    std::erase_if(ceilings, [](const planner::Ceiling& each) {
      return each.reason == planner::Reason::kNodeFull;
    });
    return ceilings;
  };
  return {.pod = planner::AsCreated(std::move(pod_template), inputs.limit_ranges),
          .inputs = std::move(inputs)};
}

v1::Pod PodAsWritten(const Workload& workload, const ClusterSnapshot& snapshot) {
  v1::Pod pod;
  if (!workload.pods.empty()) {
    pod = WithFirstSizes(**std::ranges::max_element(
        workload.pods, {}, [](const auto& each) { return each->meta().created_unix_seconds(); }));
  }
  if (!workload.pod_template) return pod;
  // The template may have changed since that pod was made.
  v1::Pod written = NewPodFrom(*workload.pod_template, nullptr, snapshot).pod;
  for (const v1::Container& container : pod.containers()) {
    if (FindNamed(written.containers(), container.name()) == nullptr)
      *written.add_containers() = container;
  }
  return written;
}

std::string WhatIsMalformed(const Workload& workload, const ClusterSnapshot& snapshot) {
  const auto object = snapshot.view().policies().WorkloadsIn(workload.ns)(workload.ref);
  if (object && !object->meta().problem().empty() && workloads::IsBuiltIn(workload.ref))
    return absl::StrCat(workload.name().ToString(), " is malformed: ", object->meta().problem());
  if (workload.policy && IsOn(*workload.policy)) return "";
  for (const Policy& policy : workload.policies) {
    if (!policy->meta().problem().empty())
      return absl::StrCat(NameOfPolicy(*policy), " is malformed: ", policy->meta().problem());
  }
  return "";
}

}  // namespace snug::cli
