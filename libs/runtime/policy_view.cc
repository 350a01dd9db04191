#include "libs/runtime/policy_view.h"

#include "libs/apis/kinds.h"

namespace snug::runtime {

PolicyView::PolicyView(bus::Mirrors& mirrors, const bus::OnChange& on_change)
    : policies_(mirrors.Add<v1::SizingPolicy>(apis::kVerticalPodAutoscaler.Id(), on_change)) {
  for (const apis::Kind& kind : apis::kWorkloads) {
    workloads_by_kind_.emplace(kind.name, mirrors.Add<v1::Workload>(kind.Id(), on_change));
  }
}

sizing::WorkloadLookup PolicyView::WorkloadsIn(const std::string& ns) const {
  return [this, ns](const v1::ObjectRef& ref) {
    const auto mirror = workloads_by_kind_.find(ref.kind());
    return mirror == workloads_by_kind_.end() ? nullptr
                                              : mirror->second.Find({.ns = ns, .name = ref.name()});
  };
}

PlanningView::PlanningView(bus::Mirrors& mirrors, const bus::OnChange& on_change)
    : policies_(mirrors, on_change),
      limit_ranges_(mirrors.Add<v1::LimitRange>(apis::kLimitRange.Id(), on_change)) {}

sizing::Surroundings PlanningView::Around(const v1::ObjectMeta& pod, sizing::Stage stage) const {
  const std::string& ns = pod.namespace_();
  return {
      .stage = stage,
      .policy = sizing::GoverningPolicy(pod, policies_.PoliciesIn(ns), policies_.WorkloadsIn(ns)),
      .limit_ranges = limit_ranges_.List(ns)};
}

}  // namespace snug::runtime
