#include "libs/runtime/policy_view.h"

#include <algorithm>
#include <iterator>

#include "libs/apis/kinds.h"
#include "libs/apis/workload.h"

namespace snug::runtime {

PolicyView::PolicyView(bus::Mirrors& mirrors, const bus::OnChange& on_change)
    : vpas_(mirrors.Add<v1::SizingPolicy>(apis::kVerticalPodAutoscaler.Id(), on_change)),
      katalyst_vpas_(mirrors.Add<v1::SizingPolicy>(apis::kKatalystVpa.Id(), on_change)),
      scales_(mirrors.Add<v1::Workload>(apis::kScale.Id(), on_change)) {
  for (const apis::Kind& kind : apis::kWorkloads) {
    workloads_by_kind_.emplace(kind.name, mirrors.Add<v1::Workload>(kind.Id(), on_change));
  }
}

sizing::Policies PolicyView::PoliciesIn(const std::string& ns) const {
  sizing::Policies policies = vpas_.List(ns);
  std::ranges::move(katalyst_vpas_.List(ns), std::back_inserter(policies));
  return policies;
}

std::vector<std::shared_ptr<const v1::Workload>> PolicyView::AllWorkloadsIn(
    const std::string& ns) const {
  std::vector<std::shared_ptr<const v1::Workload>> workloads;
  for (const auto& [kind, mirror] : workloads_by_kind_)
    std::ranges::move(mirror.List(ns), std::back_inserter(workloads));
  return workloads;
}

sizing::WorkloadLookup PolicyView::WorkloadsIn(const std::string& ns) const {
  return [this, ns](const v1::ObjectRef& ref) {
    const auto mirror = workloads_by_kind_.find(ref.kind());
    return mirror == workloads_by_kind_.end()
               ? scales_.Find({.ns = ns, .name = apis::ScaleName(ref)})
               : mirror->second.Find({.ns = ns, .name = ref.name()});
  };
}

}  // namespace snug::runtime
