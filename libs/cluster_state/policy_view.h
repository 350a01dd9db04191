#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "libs/apis/kinds.h"
#include "libs/apis/limit_settings.h"
#include "libs/base/mutex.h"
#include "libs/cluster_state/objects.h"
#include "libs/planner/decision.h"
#include "libs/workloads/owner_chain.h"

namespace snug::cluster_state {

// The policies and the HPAs, and the workloads through which they reach pods. Thread-safe.
class PolicyView {
 public:
  // `on_change` gets the name of a workload that has changed, or whose policies or HPAs have. An
  // empty name stands for any in the namespace.
  template <typename Source>
  PolicyView(Source& source, const OnChange& on_change)
      : vpas_(source.template Add<v1::SizingPolicy>(apis::kVerticalPodAutoscaler.Id(), nullptr,
                                                    on_change)),
        katalyst_vpas_(
            source.template Add<v1::SizingPolicy>(apis::kKatalystVpa.Id(), nullptr, on_change)),
        scales_(source.template Add<v1::Workload>(
            apis::kScale.Id(),
            [this, on_change](const ObjectKey& key) { on_change(ConcernedBy(key)); })),
        hpas_(source.template Add<v1::HorizontalScaler>(
            apis::kHorizontalPodAutoscaler.Id(),
            [this, on_change](const ObjectKey& key) {
              if (UpdateCustomHpas(key)) on_change({.ns = key.ns});
            },
            on_change)) {
    for (const workloads::WorkloadKind& kind : workloads::kKinds)
      workloads_by_kind_.emplace(&kind, source.template Add<v1::Workload>(kind.Id(), on_change));
  }

  PolicyList PoliciesIn(const std::string& ns) const;
  // Those that target a workload of that name, whatever its kind.
  PolicyList PoliciesFor(const ObjectKey& workload) const;
  // Null if there is none.
  std::shared_ptr<const v1::SizingPolicy> GoverningPolicyOf(const v1::ObjectMeta& pod) const;
  // Those that target a link of the pod's owner chain, or a custom workload whose scale selects the
  // pod. One whose custom target cannot be read counts if the chain ends in an owner that
  // cannot be read either, since that target may be further up. In order of name.
  ObjectList<v1::HorizontalScaler> HpasOf(const v1::ObjectMeta& pod) const;
  const Objects<v1::HorizontalScaler>& hpas() const { return hpas_; }
  const Objects<v1::SizingPolicy>& vpas() const { return vpas_; }
  const Objects<v1::SizingPolicy>& katalyst_vpas() const { return katalyst_vpas_; }
  // Of the built-in kinds, and of the others.
  std::vector<std::shared_ptr<const v1::Workload>> AllWorkloadsIn(const std::string& ns) const;
  ObjectList<v1::Workload> CustomWorkloadsIn(const std::string& ns) const;
  // Valid for as long as this view.
  workloads::WorkloadLookup WorkloadsIn(const std::string& ns) const;
  // What the policy, its target and its namespace say.
  apis::LimitSettings LimitSettingsOf(const v1::SizingPolicy& policy,
                                      const Objects<v1::Namespace>& namespaces) const;
  // See workloads::InheritedName.
  std::optional<std::string> InheritedName(const apis::Kind& stored, const std::string& ns,
                                           const v1::ObjectRef& workload) const;

  // The controllers of every pod that belongs to a workload of that name, and perhaps some of one
  // named after it.
  std::vector<Links> ControllersNear(const ObjectKey& workload) const;
  // Their pods.
  std::set<ObjectKey> PodsNear(const ObjectKey& workload, const Objects<v1::Pod>& pods) const;
  // In order of name.
  PodList PodsOf(const std::string& ns, const v1::ObjectRef& workload,
                 const Objects<v1::Pod>& pods) const;

 private:
  // What `on_change` is told when that custom workload has changed.
  ObjectKey ConcernedBy(const ObjectKey& scale) const;
  std::shared_ptr<const v1::Workload> FindScale(const std::string& ns,
                                                const v1::ObjectRef& workload) const;
  // Those that measure a custom target, and so may concern any pod. Nothing if there is no HPA.
  std::optional<ObjectList<v1::HorizontalScaler>> CustomHpasIn(const std::string& ns) const;
  // Returns whether the HPA was or is among those, as far as anybody has asked.
  bool UpdateCustomHpas(const ObjectKey& changed) const;

  Objects<v1::SizingPolicy> vpas_;
  Objects<v1::SizingPolicy> katalyst_vpas_;
  Objects<v1::Workload> scales_;
  Objects<v1::HorizontalScaler> hpas_;
  std::map<const workloads::WorkloadKind*, Objects<v1::Workload>> workloads_by_kind_;

  mutable Mutex mutex_;
  // Of each namespace that has HPAs, and has been asked about.
  mutable std::map<std::string, ObjectList<v1::HorizontalScaler>> custom_hpas_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::cluster_state
