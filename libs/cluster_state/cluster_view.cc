#include "libs/cluster_state/cluster_view.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/limit_settings.h"
#include "libs/cluster_state/pod_groups.h"
#include "libs/cluster_state/stored_keys.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/revert.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/first_size.h"
#include "libs/resources/selector.h"
#include "libs/resources/update_mode.h"
#include "libs/resources/whole_pod.h"
#include "libs/rollout/observed.h"
#include "libs/workloads/custom_owners.h"

namespace snug::cluster_state {
namespace {

// A pod that is ending counts, as the new one may be its replacement.
std::map<std::string, ResourceList> LargestRequestsLike(const v1::Pod& pod,
                                                        const PodList& siblings) {
  std::map<std::string, ResourceList> largest;
  for (const auto& sibling : siblings) {
    if (sibling->phase() != v1::POD_PHASE_RUNNING) continue;
    const v1::Pod awake = sibling->has_pod_resources() ? AsOneContainer(*sibling)
                                                       : planner::WithWakingSizes(*sibling);
    for (const v1::Container& theirs : awake.containers()) {
      const v1::Container* own = FindNamed(pod.containers(), theirs.name());
      if (own == nullptr || absl::c_any_of(kResources, [&](Resource resource) {
            return FirstSize(*own, resource) != FirstSize(theirs, resource);
          }))
        continue;
      RaiseTo(
          largest[theirs.name()],
          FromProto((theirs.boosted() ? theirs.before_boost() : theirs.resources()).requests()));
    }
  }
  return largest;
}

}  // namespace

planner::PlanInputs ClusterView::InputsForNewPod(const v1::Pod& pod,
                                                 std::optional<Policy> policy) const {
  planner::PlanInputs inputs = InputsForPod(pod, std::move(policy));
  inputs.trigger = planner::Trigger::kAdmission;
  return inputs;
}

planner::PlanInputs ClusterView::InputsForRunningPod(const v1::Pod& pod, Observations observed,
                                                     std::optional<Policy> policy) const {
  planner::PlanInputs inputs = InputsForPod(pod, std::move(policy));
  inputs.stale = observed.stale;
  inputs.memory_in_use_bytes = std::move(observed.memory_in_use_bytes);
  if (observed.cpu_load && inputs.policy &&
      absl::c_any_of(inputs.other_owners, planner::IsCpuTarget) && ResizesInPlace(*inputs.policy))
    inputs.cpu_load = observed.cpu_load(*inputs.policy);
  // These need no more of the pod than where it is, and may outlive the caller's copy.
  const auto place = std::make_shared<v1::Pod>();
  place->set_node_name(pod.node_name());
  place->mutable_meta()->set_namespace_(pod.meta().namespace_());
  place->mutable_meta()->set_name(pod.meta().name());
  inputs.room_on_node = [this, place] { return headroom_.nodes().RoomFor(*place); };
  inputs.can_be_placed = [this, place](const v1::Pod& replacement) {
    return headroom_.nodes().CanBePlaced(replacement, *place);
  };
  if (observed.on_reading_headroom) {
    inputs.headroom = [notify = std::move(observed.on_reading_headroom),
                       read = std::move(inputs.headroom)](const planner::Growth& growth) {
      notify();
      return read(growth);
    };
  }
  return inputs;
}

planner::PlanInputs ClusterView::InputsForPod(const v1::Pod& pod,
                                              std::optional<Policy> policy) const {
  const std::string& ns = pod.meta().namespace_();
  planner::PlanInputs inputs =
      InputsForWorkload(policy ? *std::move(policy) : policies_.GoverningPolicyOf(pod.meta()));
  // A pod that has lost its policy can still be reverted.
  if (!inputs.policy && !planner::ReportsActivity(pod) &&
      planner::IsRestored(pod, v1::RESTORE_ORIGINAL))
    return inputs;

  const v1::ObjectRef workload = inputs.policy ? inputs.policy->target() : v1::ObjectRef();
  inputs.limit_ranges = limit_ranges_.List(ns);
  inputs.resource_quotas = headroom_.ResourceQuotasIn(ns);
  inputs.headroom = [this, workload](const planner::Growth& growth) {
    return headroom_.CeilingsFor(growth, workload);
  };
  NotePauses(pod, inputs);
  inputs.only_at_creation = pod.own_scheduler() && !settings_->resize_with_own_scheduler() &&
                            headroom_.HasElasticQuota(ns);
  const ObjectList<v1::HorizontalScaler> hpas = policies_.HpasOf(pod.meta());
  inputs.other_owners = planner::OwnedByHpas(hpas, pod);
  if (!inputs.policy) return inputs;

  FollowGroupOf(pod, inputs);
  // The pods of other groups say nothing of this one.
  if (!inputs.group) {
    inputs.requests_of_siblings = [this, policy = inputs.policy](const v1::Pod& each) {
      return LargestRequestsLike(each,
                                 headroom_.PodsOf(policy->meta().namespace_(), policy->target()));
    };
  }
  const v1::ObjectRef top = workloads::TopBuiltInOf(workload, policies_.WorkloadsIn(ns));
  const auto known = policies_.WorkloadsIn(ns)(top);
  inputs.scale_points = planner::HighestScalePoints(hpas, pod);
  absl::c_move(
      planner::OwnedByFieldScalers(field_scalers_.In(ns), top,
                                   known ? known->meta() : v1::ObjectMeta::default_instance(), pod),
      std::back_inserter(inputs.other_owners));
  return inputs;
}

void ClusterView::FollowGroupOf(const v1::Pod& pod, planner::PlanInputs& inputs) const {
  const std::string& size_by = inputs.limit_settings.size_by;
  std::string of_template = TemplateGroupUnder(*inputs.policy, pod);
  if ((of_template.empty() && !MayHaveGroups(pod.meta(), size_by)) ||
      !planner::IsOwnAdvice(*inputs.policy))
    return;
  std::vector<std::string> groups =
      GroupsOf(pod, size_by, std::bind_front(&NodeView::NodeNamed, &headroom_.nodes()));
  if (!of_template.empty()) groups.push_back(std::move(of_template));
  for (const std::string& group : groups) {
    const v1::ObjectRef target = TargetOfGroup(inputs.policy->target(), group);
    if (FollowGroup(pod, group, HistoryOf(pod.meta().namespace_(), target), inputs)) return;
  }
}

ClusterView::Policy ClusterView::PolicyOf(const v1::Pod& pod) const {
  planner::PlanInputs inputs{.policy = policies_.GoverningPolicyOf(pod.meta())};
  if (!inputs.policy) return nullptr;
  inputs.limit_settings = policies_.LimitSettingsOf(*inputs.policy, namespaces_);
  FollowGroupOf(pod, inputs);
  return inputs.policy;
}

planner::PlanInputs ClusterView::InputsForWorkload(Policy policy) const {
  const apis::ClusterState state = state_();
  planner::PlanInputs inputs{.settings = settings_,
                             .policy = std::move(policy),
                             .frozen_until = state.frozen_until,
                             .frozen = "the cluster",
                             .shrinking_stopped_until = state.shrinking_stopped_until,
                             .cluster_resizes = state.resizes,
                             .cluster_lowers_memory_limits = state.lowers_memory_limits,
                             .cluster_resizes_pod_level = state.resizes_pod_level};
  if (!inputs.policy) return inputs;
  const std::string& ns = inputs.policy->meta().namespace_();
  if (const auto stop = state.shrinking_stopped_in.find(ns);
      stop != state.shrinking_stopped_in.end())
    inputs.shrinking_stopped_until = std::max(inputs.shrinking_stopped_until, stop->second);
  inputs.limit_settings = policies_.LimitSettingsOf(*inputs.policy, namespaces_);
  inputs.record = records_.Find(RecordKeyOf(*inputs.policy));
  inputs.history = HistoryOf(ns, inputs.policy->target());
  return inputs;
}

rollout::Siblings ClusterView::SiblingsUnder(const planner::PlanInputs& inputs,
                                             absl::Time now) const {
  const std::string& ns = inputs.policy->meta().namespace_();
  const auto workload = policies_.WorkloadsIn(ns)(inputs.policy->target());
  const auto is_due = [this, record = inputs.record, now](const v1::Pod& pod) {
    planner::PlanInputs theirs = InputsForRunningPod(pod);
    theirs.record = record;
    theirs.ignore_waits = true;
    return PlanPod(pod, theirs, now).evicts;
  };
  rollout::Siblings siblings{.pods = headroom_.PodsOf(ns, inputs.policy->target()),
                             .is_due = is_due};
  siblings.is_closed_to = [this](const std::string& name, const v1::Pod& pod) {
    v1::Placement anywhere;
    *anywhere.mutable_tolerations() = pod.placement().tolerations();
    const auto node = headroom_.nodes().NodeNamed(name);
    return !node || !Allows(anywhere, *node);
  };
  if (!siblings.pods.empty()) {
    siblings.scale_on_cpu = [this, pod = siblings.pods.front()] {
      return absl::c_any_of(policies_.HpasOf(pod->meta()),
                            [](const auto& hpa) { return planner::ScalesOnCpu(*hpa); });
    };
  }
  // The replicas of a custom kind may count something else, such as shards of several pods.
  if (workload && workload->has_replicas() &&
      (workloads::IsBuiltIn(inputs.policy->target()) ||
       absl::c_count_if(siblings.pods, [](const auto& pod) { return rollout::IsAlive(*pod); }) <=
           workload->replicas()))
    siblings.replicas = workload->replicas();
  return siblings;
}

std::string ClusterView::WhatIsPaused(const std::string& ns) const {
  if (state_().paused) return "the cluster";
  const auto object = namespaces_.Find({.name = ns});
  return object && object->meta().paused() ? "namespace " + ns : "";
}

ObjectKey ClusterView::RecordKeyOf(const v1::SizingPolicy& policy) const {
  return RecordKey(records_, histories_, policies_, policy.meta().namespace_(), policy.target());
}

std::shared_ptr<const v1::UsageSummary> ClusterView::HistoryOf(
    const std::string& ns, const v1::ObjectRef& workload) const {
  return histories_.Find(StoredKey(apis::kUsageHistory, histories_, policies_, ns, workload));
}

void ClusterView::NotePauses(const v1::Pod& pod, planner::PlanInputs& inputs) const {
  const auto note = [&](const v1::ObjectMeta& meta, const auto&... what) {
    if (meta.paused() && inputs.paused.empty()) inputs.paused = absl::StrCat(what...);
    inputs.restore = planner::WiderOf(inputs.restore, meta.restore());
  };
  const auto note_freeze = [&](const apis::EnrolmentAnnotations& annotations, const auto&... what) {
    if (annotations.empty() || !annotations.contains(apis::kFrozenUntilAnnotation)) return;
    const absl::Time until = apis::ReadFrozenUntil(annotations.at(apis::kFrozenUntilAnnotation));
    if (until <= inputs.frozen_until) return;
    inputs.frozen_until = until;
    inputs.frozen = absl::StrCat(what...);
  };
  const std::string& ns = pod.meta().namespace_();
  note(pod.meta(), "the pod");
  if (inputs.policy) {
    note(inputs.policy->meta(), "autoscaler ", inputs.policy->meta().name());
    note_freeze(inputs.policy->annotations(), "autoscaler ", inputs.policy->meta().name());
  }
  // Only the top counts: a ReplicaSet keeps a copy of an annotation that its owner has lost.
  const workloads::WorkloadLookup lookup = policies_.WorkloadsIn(ns);
  std::vector<v1::ObjectRef> links = workloads::TargetsOf(pod.meta(), lookup);
  // An owner's pause holds even the pods that its selector leaves out.
  if (const auto first = links.empty() ? nullptr : lookup(links.front()))
    absl::c_move(workloads::CustomOwnersOf(first->meta(), lookup), std::back_inserter(links));
  if (const auto above =
          links.empty() ? nullptr : workloads::WorkloadOfOwningPod(links.back(), lookup))
    links.push_back(workloads::RefOf(*above));
  for (const v1::ObjectRef& link : links) {
    const auto workload = lookup(link);
    if (!workload || (Is(link, workloads::kReplicaSet) && workload->meta().has_controller()))
      continue;
    note(workload->meta(), link.kind(), " ", link.name());
    note_freeze(workload->enrolment(), link.kind(), " ", link.name());
  }
  if (inputs.paused.empty()) inputs.paused = WhatIsPaused(ns);
  if (const auto object = namespaces_.Find({.name = ns})) {
    note(object->meta(), "namespace ", ns);
    note_freeze(object->enrolment(), "namespace ", ns);
  }
  inputs.restore = planner::WiderOf(inputs.restore, state_().restore);
}

}  // namespace snug::cluster_state
