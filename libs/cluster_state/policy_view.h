#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "libs/apis/kinds.h"
#include "libs/cluster_state/objects.h"
#include "libs/planner/decision.h"
#include "libs/workloads/owner_chain.h"

namespace snug::cluster_state {

// The policies, and the workloads through which they reach pods.
class PolicyView {
 public:
  // `on_change` gets the name of a workload that has changed, or whose policies have. An empty name
  // stands for any in the namespace.
  template <typename Source>
  PolicyView(Source& source, const OnChange& on_change)
      : vpas_(source.template Add<v1::SizingPolicy>(apis::kVerticalPodAutoscaler.Id(), nullptr,
                                                    on_change)),
        katalyst_vpas_(
            source.template Add<v1::SizingPolicy>(apis::kKatalystVpa.Id(), nullptr, on_change)),
        scales_(source.template Add<v1::Workload>(
            apis::kScale.Id(), [on_change](const ObjectKey& key) { on_change({.ns = key.ns}); })) {
    for (const workloads::WorkloadKind& kind : workloads::kKinds)
      workloads_by_kind_.emplace(&kind, source.template Add<v1::Workload>(kind.Id(), on_change));
  }

  PolicyList PoliciesIn(const std::string& ns) const;
  // Those that target a workload of that name, whatever its kind.
  PolicyList PoliciesFor(const ObjectKey& workload) const;
  // Null if there is none.
  std::shared_ptr<const v1::SizingPolicy> GoverningPolicyOf(const v1::ObjectMeta& pod) const;
  const Objects<v1::SizingPolicy>& vpas() const { return vpas_; }
  const Objects<v1::SizingPolicy>& katalyst_vpas() const { return katalyst_vpas_; }
  std::vector<std::shared_ptr<const v1::Workload>> AllWorkloadsIn(const std::string& ns) const;
  // Valid for as long as this view.
  workloads::WorkloadLookup WorkloadsIn(const std::string& ns) const;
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
  Objects<v1::SizingPolicy> vpas_;
  Objects<v1::SizingPolicy> katalyst_vpas_;
  Objects<v1::Workload> scales_;
  std::map<const workloads::WorkloadKind*, Objects<v1::Workload>> workloads_by_kind_;
};

}  // namespace snug::cluster_state
