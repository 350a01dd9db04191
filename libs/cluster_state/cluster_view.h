#pragma once

#include "libs/apis/installation.h"
#include "libs/cluster_state/headroom_view.h"
#include "libs/rollout/restart_permits.h"
#include "libs/settings/settings.h"
#include "snug/v1/factors.pb.h"

namespace snug::cluster_state {

// What the caller knows of a running pod that no object says.
struct Observations {
  // Recent use by container name.
  std::map<std::string, int64_t> memory_in_use_bytes;
  // Asked only under an HPA on CPU utilisation, with the pod's policy.
  std::function<std::optional<CpuLoad>(const v1::SizingPolicy&)> cpu_load;
  // The objects may be out of date.
  bool stale = false;
  // Called before the headroom is read, so that the caller can watch for its next change.
  std::function<void()> on_reading_headroom;
};

// Builds the planner's inputs, for the scaler, the mutator and the CLI. What it returns is valid
// for as long as the view.
class ClusterView {
 public:
  using Policy = std::shared_ptr<const v1::SizingPolicy>;

  template <typename Source>
  ClusterView(Source& source, const Clock& clock, std::function<apis::ClusterState()> state,
              std::shared_ptr<const v1::Settings> settings)
      : state_(std::move(state)),
        settings_(std::move(settings)),
        policies_(source, notify_of_workload_),
        headroom_(source, clock, policies_, FromProto(settings_->max_node_size())),
        limit_ranges_(source.template Add<v1::LimitRange>(
            apis::kLimitRange.Id(), [this](const ObjectKey& key) { listener_({.ns = key.ns}); })),
        field_scalers_(source, apis::kSimpleAutoScaler.Id(), Coverage::kServedNamespaces),
        records_(source.template Add<v1::SizingRecord>(apis::kSizingRecord.Id())),
        histories_(source.template Add<v1::UsageSummary>(apis::kUsageHistory.Id(), nullptr,
                                                         notify_of_workload_)),
        namespaces_(source.template AddWhole<v1::Namespace>(
            apis::kNamespace.Id(), [this](const ObjectKey& key) { listener_({.ns = key.name}); })) {
  }

  // Only before the source runs. Tells of workloads whose pods may need another plan, by name. An
  // empty name stands for all in the namespace, and a GroupTarget for the pods of that group.
  void OnChange(cluster_state::OnChange listener) { listener_ = std::move(listener); }

  // With `policy`, as if that one governed the pod.
  planner::PlanInputs InputsForNewPod(const v1::Pod& pod, std::optional<Policy> policy = {}) const;
  planner::PlanInputs InputsForRunningPod(const v1::Pod& pod, Observations observed = {},
                                          std::optional<Policy> policy = {}) const;
  // The governing one, with the advice of the pod's group if that has any. Null if there is none.
  Policy PolicyOf(const v1::Pod& pod) const;
  // The part of the inputs which depends only on the policy.
  planner::PlanInputs InputsForWorkload(Policy policy) const;
  // The pods of the policy's workload, as its budget for restarts sees them.
  rollout::Siblings SiblingsUnder(const planner::PlanInputs& inputs, absl::Time now) const;
  // "the cluster" or "namespace shop" if that is paused, and else empty.
  std::string WhatIsPaused(const std::string& ns) const;
  // Where the SizingRecord of the policy's workload is, or is to be created.
  ObjectKey RecordKeyOf(const v1::SizingPolicy& policy) const;
  std::shared_ptr<const v1::UsageSummary> HistoryOf(const std::string& ns,
                                                    const v1::ObjectRef& workload) const;

  const v1::Settings& settings() const { return *settings_; }
  const PolicyView& policies() const { return policies_; }
  const CachedKind<v1::FieldScaler>& field_scalers() const { return field_scalers_; }
  const HeadroomView& headroom() const { return headroom_; }
  HeadroomView& headroom() { return headroom_; }

 private:
  planner::PlanInputs InputsForPod(const v1::Pod& pod, std::optional<Policy> policy) const;
  void FollowGroupOf(const v1::Pod& pod, planner::PlanInputs& inputs) const;
  // Sets `paused` to the nearest object that is, `restore` to the most that any asks for, and the
  // freeze to the longest.
  void NotePauses(const v1::Pod& pod, planner::PlanInputs& inputs) const;

  const std::function<apis::ClusterState()> state_;
  const std::shared_ptr<const v1::Settings> settings_;
  cluster_state::OnChange listener_ = [](const ObjectKey&) {};
  const cluster_state::OnChange notify_of_workload_ = [this](const ObjectKey& key) {
    listener_(key);
  };
  const PolicyView policies_;
  HeadroomView headroom_;
  const Objects<v1::LimitRange> limit_ranges_;
  CachedKind<v1::FieldScaler> field_scalers_;
  const Objects<v1::SizingRecord> records_;
  const Objects<v1::UsageSummary> histories_;
  const Objects<v1::Namespace> namespaces_;
};

}  // namespace snug::cluster_state
