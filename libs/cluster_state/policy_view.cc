#include "libs/cluster_state/policy_view.h"

#include <algorithm>
#include <iterator>

#include "libs/apis/workload.h"
#include "libs/workloads/stored_names.h"

namespace snug::cluster_state {

PolicyList PolicyView::PoliciesIn(const std::string& ns) const {
  PolicyList policies = vpas_.List(ns);
  std::ranges::move(katalyst_vpas_.List(ns), std::back_inserter(policies));
  return policies;
}

PolicyList PolicyView::PoliciesFor(const ObjectKey& workload) const {
  PolicyList policies = vpas_.LinkedTo(workload.ns, workload.name);
  std::ranges::move(katalyst_vpas_.LinkedTo(workload.ns, workload.name),
                    std::back_inserter(policies));
  return policies;
}

std::shared_ptr<const v1::SizingPolicy> PolicyView::GoverningPolicyOf(
    const v1::ObjectMeta& pod) const {
  const workloads::WorkloadLookup lookup = WorkloadsIn(pod.namespace_());
  PolicyList candidates;
  for (const v1::ObjectRef& target : workloads::TargetsOf(pod, lookup))
    std::ranges::move(PoliciesFor({.ns = pod.namespace_(), .name = target.name()}),
                      std::back_inserter(candidates));
  return workloads::GoverningPolicy(pod, candidates, lookup);
}

std::vector<std::shared_ptr<const v1::Workload>> PolicyView::AllWorkloadsIn(
    const std::string& ns) const {
  std::vector<std::shared_ptr<const v1::Workload>> workloads;
  for (const auto& [kind, objects] : workloads_by_kind_)
    std::ranges::move(objects.List(ns), std::back_inserter(workloads));
  return workloads;
}

workloads::WorkloadLookup PolicyView::WorkloadsIn(const std::string& ns) const {
  return [this, ns](const v1::ObjectRef& ref) {
    const auto objects = workloads_by_kind_.find(workloads::FindKind(ref));
    return objects == workloads_by_kind_.end()
               ? scales_.Find({.ns = ns, .name = workloads::ScaleName(ref)})
               : objects->second.Find({.ns = ns, .name = ref.name()});
  };
}

std::optional<std::string> PolicyView::InheritedName(const apis::Kind& stored,
                                                     const std::string& ns,
                                                     const v1::ObjectRef& workload) const {
  // Every plan asks, so the usual answer must cost no lookup.
  if (workloads::NamesakeGroup(workload).empty()) return std::nullopt;
  return workloads::InheritedName(
      stored, workload, PoliciesFor({.ns = ns, .name = workload.name()}), WorkloadsIn(ns));
}

// Goes down the ways that workloads::TargetsOf goes up: by controller, and by the name of one that
// is too new to be known.
std::vector<Links> PolicyView::ControllersNear(const ObjectKey& workload) const {
  std::vector<Links> found;
  std::set<std::string> seen = {workload.name};
  for (std::vector owners = {workload.name}; !owners.empty();) {
    const std::string owner = std::move(owners.back());
    owners.pop_back();
    for (const Links& links : {Links::Exactly(owner), Links::NamedAfter(owner)}) {
      found.push_back(links);
      for (const auto& [kind, objects] : workloads_by_kind_) {
        for (ObjectKey& child : objects.KeysLinkedTo(workload.ns, links)) {
          if (seen.insert(child.name).second) owners.push_back(std::move(child.name));
        }
      }
    }
  }
  return found;
}

std::set<ObjectKey> PolicyView::PodsNear(const ObjectKey& workload,
                                         const Objects<v1::Pod>& pods) const {
  std::set<ObjectKey> found;
  for (const Links& links : ControllersNear(workload))
    std::ranges::move(pods.KeysLinkedTo(workload.ns, links), std::inserter(found, found.end()));
  return found;
}

PodList PolicyView::PodsOf(const std::string& ns, const v1::ObjectRef& workload,
                           const Objects<v1::Pod>& pods) const {
  const workloads::WorkloadLookup lookup = WorkloadsIn(ns);
  PodList own;
  for (const ObjectKey& key : PodsNear({.ns = ns, .name = workload.name()}, pods)) {
    if (auto pod = pods.Find(key); pod && workloads::BelongsTo(pod->meta(), workload, lookup))
      own.push_back(std::move(pod));
  }
  return own;
}

}  // namespace snug::cluster_state
