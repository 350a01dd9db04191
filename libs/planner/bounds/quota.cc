#include "libs/planner/bounds/quota.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/original_size.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/first_size.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/selector.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

Charge::Scope ScopeOf(const v1::Pod& pod) {
  return {.has_deadline = pod.has_deadline(), .priority_class = pod.priority_class()};
}

// The default quota has no scopes, and so counts all.
Quantity Sum(const std::vector<Charge>& charges, Resource resource, bool of_limits,
             const v1::ResourceQuota& quota = v1::ResourceQuota::default_instance()) {
  Quantity sum;
  for (const Charge& charge : charges) {
    if (IsInScope(charge.scope, quota)) sum += charge.Amount(resource, of_limits);
  }
  return sum;
}

Quantity Share(Resource resource, const Quantity& whole, int64_t parts) {
  return FromAmount(resource, ToAmount(resource, whole) / std::max<int64_t>(parts, 1));
}

// What the pods that are yet to come will ask for, but no more than they would find without Snug.
// If the quota could not hold them all anyway, a rescue does not wait for them.
Quantity KeptForExpected(const std::vector<Expected>& expected, const Ceiling& ceiling,
                         const v1::ResourceQuota& quota, const Growth& growth) {
  const auto amount = [&](const Charge& charge) {
    return absl::int128(
        ToAmount(ceiling.resource, charge.Amount(ceiling.resource, ceiling.of_limits)));
  };
  const Size hard = SizeOf(quota.hard(), ceiling.resource);
  for (const auto count : {&Expected::most, &Expected::wanted}) {
    absl::int128 free =
        ToAmount(ceiling.resource, (ceiling.of_limits ? hard.limit : hard.request).value());
    absl::int128 absent = 0;
    absl::int128 given_up = 0;
    for (const Expected& workload : expected) {
      if (!IsInScope(workload.each.scope, quota)) continue;
      const absl::int128 as_written = amount(workload.each) * workload.pods;
      free -= as_written;
      absent += amount(workload.each) * std::max<int64_t>(workload.*count - workload.pods, 0);
      if (workload.is_elastic)
        given_up += std::max<absl::int128>(as_written - amount(workload.held), 0);
    }
    if (absent <= free) return FromAmount(ceiling.resource, Saturate(absent + given_up));
    if (!growth.urgent && !growth.rescues)
      return FromAmount(ceiling.resource, Saturate(std::max<absl::int128>(free, 0)));
  }
  return {};
}

// The pod gets that later, once it runs and the others have come back.
Quantity KeptForUnknownSiblings(const Neighbours& neighbours, const Ceiling& ceiling,
                                const Growth& growth) {
  constexpr int kMostDrainedAtOnce = 4;
  if (!neighbours.may_lack_siblings || !growth.can_grow_later || growth.urgent || growth.rescues)
    return {};
  const Quantity each =
      Charge::Of(WithFirstSizes(*growth.wanted)).Amount(ceiling.resource, ceiling.of_limits);
  return FromAmount(ceiling.resource,
                    Saturate(absl::int128(ToAmount(ceiling.resource, each)) * kMostDrainedAtOnce));
}

// `spare` is what the quota has left once the pods that are yet to come have theirs.
void LowerTo(const Quantity& spare, const Growth& growth, Ceiling& ceiling) {
  const Quantity most = ceiling.most;
  // A sleeper's own size is as much expected as a new pod's.
  if (spare >= most || ReportsActivity(*growth.wanted)) return;
  const auto amount = [&](const v1::Pod& pod) {
    return Charge::Of(pod).Amount(ceiling.resource, ceiling.of_limits);
  };
  // A rollback or a revert still gets the template's size back, but not on top of what another of
  // the pod's containers has gained.
  const Quantity own = growth.urgent ? std::min(amount(WithoutGrowth(*growth.wanted)),
                                                amount(WithFirstSizes(*growth.wanted)))
                                     : Quantity();
  ceiling.most = std::max(spare, std::min(most, own));
  if (ceiling.most < most) ceiling.source += ", less the pods that are yet to come,";
}

}  // namespace

bool IsInScope(const Charge::Scope& scope, const v1::ResourceQuota& quota) {
  if (quota.scopes().empty()) return true;
  v1::ObjectMeta traits;
  auto& scopes = *traits.mutable_labels();
  scopes[scope.has_deadline ? "Terminating" : "NotTerminating"];
  scopes["NotBestEffort"];
  if (!scope.priority_class.empty()) scopes["PriorityClass"] = scope.priority_class;
  return MeetsAll(traits, quota.scopes());
}

bool IsInScope(const v1::Pod& pod, const v1::ResourceQuota& quota) {
  return pod.phase() != v1::POD_PHASE_FINISHED && IsInScope(ScopeOf(pod), quota);
}

Charge Charge::Of(const v1::Pod& pod) {
  Charge charge{.scope = ScopeOf(pod)};
  if (pod.phase() == v1::POD_PHASE_FINISHED) return charge;
  size_t next = 0;
  for (const ResourceList& side : {ChargedRequests(pod), ChargedLimits(pod)}) {
    for (const Resource resource : kResources)
      charge.amounts.at(next++) = FindOrZero(side, NameOf(resource));
  }
  return charge;
}

Ceilings CeilingsOf(const v1::ResourceQuota& quota, const Growth& growth,
                    const Neighbours& neighbours) {
  Ceilings ceilings;
  if (!IsInScope(*growth.wanted, quota)) return ceilings;
  for (const bool of_limits : {false, true}) {
    const QuantityMap& hard = of_limits ? quota.hard().limits() : quota.hard().requests();
    for (const Resource resource : kResources) {
      const std::string& name = NameOf(resource);
      if (!hard.contains(name)) continue;
      const Quantity for_workload =
          FromProto(hard.at(name)) - Sum(neighbours.others, resource, of_limits, quota);
      Quantity most = for_workload - Sum(neighbours.of_workload, resource, of_limits, quota);
      // Pods that were admitted a moment ago show here first.
      const std::optional<Quantity> used =
          Find(of_limits ? quota.used().limits() : quota.used().requests(), name);
      if (used && growth.wanted->meta().uid().empty())
        most = std::min(most, FromProto(hard.at(name)) - *used);
      const Quantity left = most;
      if (!growth.urgent || growth.trigger == Trigger::kAdmission)
        most = std::min(most, Share(resource, for_workload, neighbours.replicas_with_surge));
      Ceiling ceiling{resource, of_limits, most, Reason::kResourceQuota,
                      "ResourceQuota " + quota.meta().name()};
      LowerTo(left - KeptForExpected(neighbours.expected, ceiling, quota, growth) -
                  KeptForUnknownSiblings(neighbours, ceiling, growth),
              growth, ceiling);
      ceilings.push_back(std::move(ceiling));
    }
  }
  return ceilings;
}

std::optional<Remark> FindOverdrawn(const ObjectList<v1::ResourceQuota>& quotas, const v1::Pod& pod,
                                    const v1::Pod& replacement) {
  for (const auto& quota : quotas) {
    if (!IsInScope(replacement, *quota)) continue;
    for (const bool of_limits : {false, true}) {
      const auto charged = of_limits ? ChargedLimits : ChargedRequests;
      const QuantityMap& used = of_limits ? quota->used().limits() : quota->used().requests();
      for (const auto& [name, hard] :
           of_limits ? quota->hard().limits() : quota->hard().requests()) {
        const Quantity then = Find(used, name).value_or(Quantity()) -
                              FindOrZero(charged(pod), name) +
                              FindOrZero(charged(replacement), name);
        if (used.contains(name) && then > FromProto(hard))
          return Remark{Reason::kResourceQuota, "",
                        absl::StrCat("ResourceQuota ", quota->meta().name(),
                                     " would refuse a new pod for its ", name)};
      }
    }
  }
  return std::nullopt;
}

std::optional<Remark> FindUnstated(const ObjectList<v1::ResourceQuota>& quotas,
                                   const v1::Pod& pod) {
  // Pod-level resources excuse the containers.
  if (IsOneContainerForAll(pod)) return std::nullopt;
  for (const auto& quota : quotas) {
    if (!IsInScope(pod, *quota)) continue;
    for (const v1::Container& container : pod.containers()) {
      for (const Resource resource : kResources) {
        const Size hard = SizeOf(quota->hard(), resource);
        const Size size = SizeOf(container.resources(), resource);
        const bool lacks_limit = hard.limit && !size.limit;
        if (!lacks_limit && (!hard.request || size.request)) continue;
        return Remark{Reason::kResourceQuota, container.name(),
                      absl::StrCat("has no ", NameOf(resource), lacks_limit ? " limit" : " request",
                                   ", which ResourceQuota ", quota->meta().name(), " requires")};
      }
    }
  }
  return std::nullopt;
}

Ceilings CeilingsOf(const v1::ElasticQuota& quota, const ElasticPool& pool, const Growth& growth,
                    const Neighbours& neighbours) {
  Ceilings ceilings;
  for (const Resource resource : kResources) {
    const Quantity used = Sum(neighbours.others, resource, /*of_limits=*/false) +
                          Sum(neighbours.of_workload, resource, /*of_limits=*/false);
    const auto add = [&](const std::optional<Quantity>& total, const char* what) {
      if (total)
        ceilings.push_back({.resource = resource,
                            .most = *total - used,
                            .reason = Reason::kElasticQuota,
                            .source = what + quota.meta().name(),
                            .only_snug_enforces = true});
    };
    if (const std::optional<Quantity>& share = pool.Share(resource); share && !growth.urgent)
      add(Find(quota.min(), NameOf(resource)).value_or(Quantity()) + *share,
          "the share of ElasticQuota ");
    add(Find(quota.max(), NameOf(resource)), "the max of ElasticQuota ");
  }
  return ceilings;
}

}  // namespace snug::planner
