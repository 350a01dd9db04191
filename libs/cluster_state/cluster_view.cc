#include "libs/cluster_state/cluster_view.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include "libs/apis/sizing_record.h"
#include "libs/apis/usage_history.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/revert.h"
#include "libs/planner/targets/zeropod.h"

namespace snug::view {

ObjectKey RecordKeyOf(const v1::SizingPolicy& policy) {
  return {.ns = policy.meta().namespace_(), .name = apis::RecordName(policy.target())};
}

sizing::Surroundings PlanningView::Around(const v1::Pod& pod, sizing::Stage stage) const {
  return Around(pod, stage, policies_.GoverningPolicyOf(pod.meta()));
}

sizing::Surroundings PlanningView::Around(const v1::Pod& pod, sizing::Stage stage,
                                          Policy policy) const {
  const std::string& ns = pod.meta().namespace_();
  sizing::Surroundings around = Under(std::move(policy));
  around.stage = stage;
  // A pod that has lost its policy can still be reverted.
  if (!around.policy && !sizing::ReportsActivity(pod) &&
      sizing::IsRestored(pod, v1::RESTORE_ORIGINAL))
    return around;

  const v1::ObjectRef workload = around.policy ? around.policy->target() : v1::ObjectRef();
  around.limit_ranges = limit_ranges_.List(ns);
  around.resource_quotas = room_.ResourceQuotasIn(ns);
  around.room = [this, workload](const sizing::Growth& growth) {
    return room_.CeilingsFor(growth, workload);
  };
  NotePauses(pod, around);
  around.only_at_creation =
      pod.own_scheduler() && !options_.resize_with_own_scheduler && room_.HasElasticQuota(ns);
  if (!around.policy) return around;

  const auto known = policies_.WorkloadsIn(ns)(workload);
  around.other_owners = sizing::OwnedByHpas(hpas_.LinkedTo(ns, workload.name()), workload);
  absl::c_move(
      sizing::OwnedByFieldScalers(field_scalers_.In(ns), workload,
                                  known ? known->meta() : v1::ObjectMeta::default_instance(), pod),
      std::back_inserter(around.other_owners));
  return around;
}

sizing::Surroundings PlanningView::Under(Policy policy) const {
  const apis::ClusterState state = state_();
  sizing::Surroundings around{.policy = std::move(policy),
                              .shrinking_stopped = absl::Now() < state.shrinking_stopped_until,
                              .cluster_resizes = state.resizes,
                              .cluster_lowers_memory_limits = state.lowers_memory_limits,
                              .most_boosted_cpu = options_.most_boosted_cpu};
  if (!around.policy) return around;
  around.record = records_.Find(RecordKeyOf(*around.policy));
  around.history = HistoryOf(around.policy->meta().namespace_(), around.policy->target());
  return around;
}

sizing::Siblings PlanningView::SiblingsUnder(const sizing::Surroundings& around) const {
  const std::string& ns = around.policy->meta().namespace_();
  const auto workload = policies_.WorkloadsIn(ns)(around.policy->target());
  auto without_trial = std::make_shared<v1::SizingRecord>(around.Record());
  without_trial->clear_trial();
  const auto is_due = [this, without_trial, pace = around.pace](v1::Pod pod) {
    sizing::Surroundings theirs = Around(pod, sizing::Stage::kRunning);
    theirs.record = without_trial;
    theirs.pace = pace;
    // It does not matter that a replacement is young, or has yet to be ready.
    pod.set_ready(true);
    pod.set_started_unix_seconds(1);
    return PlanPod(pod, theirs, absl::Now()).Evicts();
  };
  return {.pods = room_.PodsOf(ns, around.policy->target()),
          .replicas = workload && workload->has_replicas() ? std::optional(workload->replicas())
                                                           : std::nullopt,
          .is_due = is_due};
}

std::string PlanningView::WhatIsPaused(const std::string& ns) const {
  if (state_().paused) return "the cluster";
  const auto object = namespaces_.Find({.name = ns});
  return object && object->meta().paused() ? "namespace " + ns : "";
}

std::shared_ptr<const v1::UsageSummary> PlanningView::HistoryOf(
    const std::string& ns, const v1::ObjectRef& workload) const {
  return histories_.Find({.ns = ns, .name = apis::UsageHistoryName(workload)});
}

void PlanningView::NotePauses(const v1::Pod& pod, sizing::Surroundings& around) const {
  const auto note = [&](const v1::ObjectMeta& meta, const auto&... what) {
    if (meta.paused() && around.paused.empty()) around.paused = absl::StrCat(what...);
    around.restore = std::max(around.restore, meta.restore());
  };
  const std::string& ns = pod.meta().namespace_();
  note(pod.meta(), "the pod");
  if (around.policy) note(around.policy->meta(), "autoscaler ", around.policy->meta().name());
  // Only the top counts: a ReplicaSet keeps a copy of an annotation that its owner has lost.
  const sizing::WorkloadLookup lookup = policies_.WorkloadsIn(ns);
  for (const v1::ObjectRef& target : sizing::TargetsOf(pod.meta(), lookup)) {
    const auto workload = lookup(target);
    if (!workload || (target.kind() == "ReplicaSet" && workload->meta().has_controller())) continue;
    note(workload->meta(), target.kind(), " ", target.name());
  }
  if (around.paused.empty()) around.paused = WhatIsPaused(ns);
  if (const auto object = namespaces_.Find({.name = ns})) note(object->meta(), "namespace ", ns);
  around.restore = std::max(around.restore, state_().restore);
}

}  // namespace snug::view
