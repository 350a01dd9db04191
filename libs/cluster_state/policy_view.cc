#include "libs/cluster_state/policy_view.h"

#include <algorithm>
#include <iterator>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/workload.h"
#include "libs/resources/selector.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/custom_targets.h"
#include "libs/workloads/stored_names.h"

namespace snug::cluster_state {
namespace {

// See workloads::ScaleName.
std::string NameInKey(const ObjectKey& scale) {
  return scale.name.substr(scale.name.find('/') + 1);
}

}  // namespace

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

ObjectList<v1::HorizontalScaler> PolicyView::HpasOf(const v1::ObjectMeta& pod) const {
  const std::string& ns = pod.namespace_();
  std::optional<ObjectList<v1::HorizontalScaler>> custom = CustomHpasIn(ns);
  if (!custom) return {};

  const std::vector<v1::ObjectRef> owners = workloads::OwnersOf(pod, WorkloadsIn(ns));
  const bool ends_in_custom = !owners.empty() && !workloads::IsBuiltIn(owners.back());
  const auto top = ends_in_custom ? FindScale(ns, owners.back()) : nullptr;
  const bool may_go_on =
      ends_in_custom && (!top || top->forbidden() || !top->meta().problem().empty());
  ObjectList<v1::HorizontalScaler> hpas = *std::move(custom);
  std::erase_if(hpas, [&](const auto& hpa) {
    const auto scale = FindScale(ns, hpa->target());
    if (!scale) return !ends_in_custom;
    return scale->selector().empty() ? !may_go_on : !Selects(*scale, pod);
  });
  for (const v1::ObjectRef& owner : owners) {
    for (auto& hpa : hpas_.LinkedTo(ns, owner.name())) {
      if (workloads::IsSame(hpa->target(), owner)) hpas.push_back(std::move(hpa));
    }
  }
  const auto name = [](const auto& hpa) -> const std::string& { return hpa->meta().name(); };
  std::ranges::sort(hpas, {}, name);
  hpas.erase(std::ranges::unique(hpas, {}, name).begin(), hpas.end());
  return hpas;
}

std::optional<ObjectList<v1::HorizontalScaler>> PolicyView::CustomHpasIn(
    const std::string& ns) const {
  const MutexLock lock(mutex_);
  if (const auto kept = custom_hpas_.find(ns); kept != custom_hpas_.end()) return kept->second;
  ObjectList<v1::HorizontalScaler> hpas = hpas_.List(ns);
  if (hpas.empty()) return std::nullopt;
  std::erase_if(hpas, [](const auto& hpa) { return !workloads::MeasuresCustomTarget(*hpa); });
  return custom_hpas_[ns] = std::move(hpas);
}

bool PolicyView::UpdateCustomHpas(const ObjectKey& changed) const {
  const MutexLock lock(mutex_);
  const auto hpa = hpas_.Find(changed);
  const bool is_custom = hpa && workloads::MeasuresCustomTarget(*hpa);
  const auto kept = custom_hpas_.find(changed.ns);
  if (kept == custom_hpas_.end()) return is_custom;
  const bool was_custom = std::erase_if(kept->second, [&](const auto& each) {
                            return each->meta().name() == changed.name;
                          }) > 0;
  if (is_custom) kept->second.push_back(hpa);
  if (!hpa && kept->second.empty() && hpas_.Keys(changed.ns).empty()) custom_hpas_.erase(kept);
  return was_custom || is_custom;
}

ObjectKey PolicyView::ConcernedBy(const ObjectKey& scale) const {
  const std::string name = NameInKey(scale);
  // The selector of an HPA's target may reach any pod.
  const bool has_hpa = !hpas_.KeysLinkedTo(scale.ns, Links::Exactly(name)).empty();
  return {.ns = scale.ns, .name = has_hpa ? "" : name};
}

std::shared_ptr<const v1::Workload> PolicyView::FindScale(const std::string& ns,
                                                          const v1::ObjectRef& workload) const {
  if (auto scale = scales_.Find({.ns = ns, .name = workloads::ScaleName(workload)})) return scale;
  auto scale = scales_.Find({.ns = ns, .name = workloads::UngroupedScaleName(workload)});
  return scale && !workloads::IsOfTwin(scale->group(), workload) ? scale : nullptr;
}

std::vector<std::shared_ptr<const v1::Workload>> PolicyView::AllWorkloadsIn(
    const std::string& ns) const {
  std::vector<std::shared_ptr<const v1::Workload>> workloads;
  for (const auto& [kind, objects] : workloads_by_kind_)
    std::ranges::move(objects.List(ns), std::back_inserter(workloads));
  return workloads;
}

ObjectList<v1::Workload> PolicyView::CustomWorkloadsIn(const std::string& ns) const {
  ObjectList<v1::Workload> found;
  for (const ObjectKey& key : scales_.Keys(ns)) {
    // The target of a VPA is there under two names.
    if (auto scale = scales_.Find(key);
        scale && key.name == workloads::ScaleName(workloads::RefOf(*scale)) &&
        workloads::IsCustom(workloads::RefOf(*scale)))
      found.push_back(std::move(scale));
  }
  return found;
}

workloads::WorkloadLookup PolicyView::WorkloadsIn(const std::string& ns) const {
  return [this, ns](const v1::ObjectRef& ref) {
    const auto objects = workloads_by_kind_.find(workloads::FindKind(ref));
    return objects == workloads_by_kind_.end()
               ? FindScale(ns, ref)
               : objects->second.Find({.ns = ns, .name = ref.name()});
  };
}

apis::LimitSettings PolicyView::LimitSettingsOf(const v1::SizingPolicy& policy,
                                                const Objects<v1::Namespace>& namespaces) const {
  const std::string& ns = policy.meta().namespace_();
  const workloads::WorkloadLookup lookup = WorkloadsIn(ns);
  const auto workload =
      workloads::WithInherited(lookup(workloads::TopBuiltInOf(policy.target(), lookup)), lookup);
  apis::LimitSettings settings =
      apis::LimitSettingsOf(policy, workload.get(), namespaces.Find({.name = ns}).get());
  // Its annotations are not known. A custom workload with a problem does not exist.
  if (workload && !workload->meta().problem().empty() && workloads::IsBuiltIn(policy.target())) {
    settings.error = absl::StrCat(policy.target().kind(), " ", workload->meta().name(),
                                  " is malformed: ", workload->meta().problem());
  }
  return settings;
}

std::optional<std::string> PolicyView::InheritedName(const apis::Kind& stored,
                                                     const std::string& ns,
                                                     const v1::ObjectRef& workload) const {
  // Every plan asks, so the usual answer must cost no lookup.
  if (workloads::NamesakeGroup(workload).empty()) return std::nullopt;
  return workloads::InheritedName(
      stored, workload, PoliciesFor({.ns = ns, .name = workload.name()}), WorkloadsIn(ns));
}

// Goes down the ways that workloads::TargetsOf goes up: by controller, by the name of one that is
// too new to be known, and from a possible owner.
std::vector<Links> PolicyView::ControllersNear(const ObjectKey& workload) const {
  std::vector<Links> found;
  std::set<std::string> seen = {workload.name};
  std::vector owners = {workload.name};
  const auto add = [&](const std::string& name) {
    if (seen.insert(name).second) owners.push_back(name);
  };
  if (absl::c_any_of(vpas_.LinkedTo(workload.ns, workload.name), [](const auto& vpa) {
        return !vpa->enrolled() && !workloads::IsBuiltIn(vpa->target());
      })) {
    for (const auto& link : CustomWorkloadsIn(workload.ns)) {
      if (absl::c_any_of(link->possible_owners(),
                         [&](const v1::ObjectRef& each) { return each.name() == workload.name; }))
        add(link->meta().name());
    }
  }
  while (!owners.empty()) {
    const std::string owner = std::move(owners.back());
    owners.pop_back();
    for (const ObjectKey& child : scales_.KeysLinkedTo(workload.ns, Links::Exactly(owner)))
      add(NameInKey(child));
    for (const Links& links : {Links::Exactly(owner), Links::NamedAfter(owner)}) {
      found.push_back(links);
      for (const auto& [kind, objects] : workloads_by_kind_) {
        for (const ObjectKey& child : objects.KeysLinkedTo(workload.ns, links)) add(child.name);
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
  PolicyList policies =
      workloads::IsBuiltIn(workload) ? PolicyList() : PoliciesFor({ns, workload.name()});
  std::erase_if(policies, [&](const auto& each) { return !workloads::Targets(*each, workload); });
  const auto is_its = [&](const v1::ObjectMeta& pod) {
    const auto is_kept = [&](const auto& each) {
      return workloads::IsKeptFrom(*each, pod, lookup);
    };
    return workloads::BelongsTo(pod, workload, lookup) &&
           (policies.empty() || !absl::c_all_of(policies, is_kept));
  };
  PodList own;
  for (const ObjectKey& key : PodsNear({.ns = ns, .name = workload.name()}, pods)) {
    if (auto pod = pods.Find(key); pod && is_its(pod->meta())) own.push_back(std::move(pod));
  }
  return own;
}

}  // namespace snug::cluster_state
