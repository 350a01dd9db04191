#pragma once

#include "libs/apis/installation.h"
#include "libs/cluster_state/headroom_view.h"
#include "libs/settings/settings.h"
#include "snug/v1/factors.pb.h"

namespace snug::cluster_state {

// Of the SizingRecord of the policy's workload.
ObjectKey RecordKeyOf(const v1::SizingPolicy& policy);

// Gathers what the planner needs.
class ClusterView {
 public:
  using Policy = std::shared_ptr<const v1::SizingPolicy>;

  template <typename Source>
  ClusterView(Source& source, std::function<apis::ClusterState()> state,
              settings::PlanningOptions options)
      : state_(std::move(state)),
        options_(std::move(options)),
        policies_(source, notify_of_workload_),
        headroom_(source, policies_, options_.largest_node),
        limit_ranges_(source.template Add<v1::LimitRange>(
            apis::kLimitRange.Id(), [this](const ObjectKey& key) { listener_({.ns = key.ns}); })),
        hpas_(source.template Add<v1::HorizontalScaler>(apis::kHorizontalPodAutoscaler.Id(),
                                                        nullptr, notify_of_workload_)),
        field_scalers_(source, apis::kSimpleAutoScaler.Id()),
        records_(source.template Add<v1::SizingRecord>(apis::kSizingRecord.Id())),
        histories_(source.template Add<v1::UsageSummary>(apis::kUsageHistory.Id(), nullptr,
                                                         notify_of_workload_)),
        namespaces_(source.template AddWhole<v1::Namespace>(
            apis::kNamespace.Id(), [this](const ObjectKey& key) { listener_({.ns = key.name}); })) {
  }

  // Only before the source runs. Tells of workloads whose pods may need another plan, by name. An
  // empty name stands for all in the namespace.
  void OnChange(cluster_state::OnChange listener) { listener_ = std::move(listener); }

  // Valid for as long as this view.
  planner::PlanInputs InputsFor(const v1::Pod& pod, planner::Trigger trigger) const;
  // The same, if that policy governed the pod.
  planner::PlanInputs InputsFor(const v1::Pod& pod, planner::Trigger trigger, Policy policy) const;
  // The part of that which depends only on the policy.
  planner::PlanInputs InputsUnder(Policy policy) const;
  // The pods of the policy's workload, as its budget for restarts sees them.
  rollout::Siblings SiblingsUnder(const planner::PlanInputs& inputs) const;
  // "the cluster" or "namespace shop" if that is paused, and else empty.
  std::string WhatIsPaused(const std::string& ns) const;
  std::shared_ptr<const v1::UsageSummary> HistoryOf(const std::string& ns,
                                                    const v1::ObjectRef& workload) const;

  const PolicyView& policies() const { return policies_; }
  const KindByNamespace<v1::FieldScaler>& field_scalers() const { return field_scalers_; }
  const HeadroomView& headroom() const { return headroom_; }
  HeadroomView& headroom() { return headroom_; }

 private:
  // Sets `paused` to the nearest object that is, and `restore` to the most that any asks for.
  void NotePauses(const v1::Pod& pod, planner::PlanInputs& inputs) const;

  const std::function<apis::ClusterState()> state_;
  const settings::PlanningOptions options_;
  cluster_state::OnChange listener_ = [](const ObjectKey&) {};
  const cluster_state::OnChange notify_of_workload_ = [this](const ObjectKey& key) {
    listener_(key);
  };
  const PolicyView policies_;
  HeadroomView headroom_;
  const Objects<v1::LimitRange> limit_ranges_;
  const Objects<v1::HorizontalScaler> hpas_;
  KindByNamespace<v1::FieldScaler> field_scalers_;
  const Objects<v1::SizingRecord> records_;
  const Objects<v1::UsageSummary> histories_;
  const Objects<v1::Namespace> namespaces_;
};

}  // namespace snug::cluster_state
