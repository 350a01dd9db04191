#include "libs/cluster_state/expected_pods.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_range.h"

namespace snug::cluster_state {
namespace {

std::string NameOf(const v1::ObjectRef& workload) {
  return absl::StrCat(workloads::QualifiedKind(workload), "/", workload.name());
}

planner::Charge ChargeOf(const v1::PodTemplate& pod_template,
                         const planner::LimitRanges& limit_ranges) {
  v1::Pod pod;
  pod.set_priority_class(pod_template.priority_class());
  pod.set_has_deadline(pod_template.has_deadline());
  for (const v1::Requirements& resources : pod_template.containers())
    *pod.add_containers()->mutable_resources() = resources;
  return planner::Charge::Of(planner::AsCreated(std::move(pod), limit_ranges));
}

}  // namespace

ExpectedPods ExpectedIn(const std::string& ns, const PolicyView& policies,
                        const planner::LimitRanges& limit_ranges) {
  ExpectedPods all;
  for (const auto& workload : policies.AllWorkloadsIn(ns)) {
    const v1::ObjectRef ref = workloads::RefOf(*workload);
    // A Job stays when it is done, and then wants no pod.
    if (!workload->has_pod_template() || workload->meta().deleting() || Is(ref, workloads::kJob))
      continue;
    const int64_t wanted = workload->has_replicas() ? workload->replicas() : 1;
    planner::Expected expected{.each = ChargeOf(workload->pod_template(), limit_ranges),
                               .wanted = wanted,
                               .most = wanted,
                               .is_elastic = Is(ref, workloads::kCronJob)};
    for (const auto& hpa : policies.hpas().LinkedTo(ns, ref.name())) {
      // It does not scale from zero.
      if (wanted == 0 || !workloads::IsSame(hpa->target(), ref)) continue;
      expected.most = std::max(expected.most, hpa->max_replicas());
      expected.is_elastic = true;
    }
    all.emplace(NameOf(ref), std::move(expected));
  }
  return all;
}

std::string NameOfWorkload(const v1::ObjectMeta& pod, const PolicyView& policies) {
  const std::vector<v1::ObjectRef> targets =
      workloads::TargetsOf(pod, policies.WorkloadsIn(pod.namespace_()));
  return NameOf(targets.empty() ? pod.controller() : targets.front());
}

}  // namespace snug::cluster_state
