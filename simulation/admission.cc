#include "simulation/admission.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/qos.h"

namespace snug::simulation {
namespace {

using planner::Charge;

void Move(const Charge& from, const Charge& to, Charge& sum) {
  for (size_t i = 0; i < sum.amounts.size(); ++i)
    sum.amounts.at(i) += to.amounts.at(i) - from.amounts.at(i);
}

void Write(const Charge& charge, bool of_limits, QuantityMap& quantities) {
  for (const Resource resource : kResources)
    Set(quantities, NameOf(resource), charge.Amount(resource, of_limits));
}

absl::Status CheckSizes(const v1::Pod& pod) {
  for (const v1::Container& container : pod.containers()) {
    for (const Resource resource : kResources) {
      const Size size = SizeOf(container.resources(), resource);
      if (size.request.value_or(Quantity()) < Quantity() ||
          (size.limit && size.request > size.limit))
        return absl::FailedPreconditionError(
            absl::StrCat(container.name(), " is invalid: ", Describe(container.resources())));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckQuota(const v1::ResourceQuota& quota, const Charge& used, const Charge& before,
                        const Charge& after) {
  for (const bool of_limits : {false, true}) {
    for (const Resource resource : kResources) {
      const std::optional<Quantity> hard =
          Find(of_limits ? quota.hard().limits() : quota.hard().requests(), NameOf(resource));
      const Quantity more = after.Amount(resource, of_limits) - before.Amount(resource, of_limits);
      if (hard && more.IsPositive() && used.Amount(resource, of_limits) + more > *hard)
        return absl::PermissionDeniedError(absl::StrCat("exceeded quota: ", quota.meta().name(),
                                                        of_limits ? ", limits." : ", requests.",
                                                        NameOf(resource)));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Admission::Admission(const Scenario& scenario) {
  for (const v1::LimitRange& each : scenario.limit_ranges)
    by_namespace_[each.meta().namespace_()].limit_ranges.push_back(
        std::make_shared<v1::LimitRange>(each));
  for (const v1::ResourceQuota& each : scenario.resource_quotas)
    by_namespace_[each.meta().namespace_()].quotas.push_back(
        {.object = std::make_shared<v1::ResourceQuota>(each)});
  for (const v1::ElasticQuota& each : scenario.elastic_quotas)
    by_namespace_[each.meta().namespace_()].elastic_quotas.push_back(each);
}

const Admission::Rules& Admission::RulesOf(const std::string& ns) const {
  static const Rules kNone;
  const auto found = by_namespace_.find(ns);
  return found == by_namespace_.end() ? kNone : found->second;
}

const planner::LimitRanges& Admission::LimitRangesIn(const std::string& ns) const {
  return RulesOf(ns).limit_ranges;
}

v1::Pod Admission::WithDefaults(v1::Pod pod) const {
  const planner::LimitRanges& limit_ranges = LimitRangesIn(pod.meta().namespace_());
  return planner::AsCreated(std::move(pod), limit_ranges);
}

absl::Status Admission::CheckNew(const v1::Pod& pod) const {
  for (const Quota& quota : RulesOf(pod.meta().namespace_()).quotas) {
    for (const char* name : {"pods", "count/pods"}) {
      const std::optional<Quantity> most = Find(quota.object->hard().requests(), name);
      if (most && std::ssize(quota.pods) >= most->Units() && planner::IsInScope(pod, *quota.object))
        return absl::PermissionDeniedError(
            absl::StrCat("exceeded quota: ", quota.object->meta().name(), ", ", name));
    }
  }
  return Check(pod, {});
}

absl::Status Admission::CheckResize(const Pod& pod, const v1::Pod& resized) const {
  if (pod.object.fixed_size() || pod.object.has_pod_resources())
    return absl::FailedPreconditionError("such a pod cannot be resized");
  if (QosClassOf(resized) != QosClassOf(pod.object))
    return absl::FailedPreconditionError("a resize may not change the QoS class");
  return Check(resized, pod.charge);
}

absl::Status Admission::Check(const v1::Pod& pod, const Charge& before) const {
  if (absl::Status sizes = CheckSizes(pod); !sizes.ok()) return sizes;
  const Rules& rules = RulesOf(pod.meta().namespace_());
  if (const auto violation = planner::FindViolation(pod, rules.limit_ranges))
    return absl::PermissionDeniedError(violation->ToString());
  for (const Quota& quota : rules.quotas) {
    if (!planner::IsInScope(pod, *quota.object)) continue;
    if (const auto unstated = planner::FindUnstated({quota.object}, pod);
        unstated && !pod.has_pod_resources())
      return absl::PermissionDeniedError(unstated->ToString());
    if (absl::Status room = CheckQuota(*quota.object, quota.used, before, Charge::Of(pod));
        !room.ok())
      return room;
  }
  return absl::OkStatus();
}

void Admission::Recharge(Pod& pod) {
  const auto found = by_namespace_.find(pod.object.meta().namespace_());
  if (found == by_namespace_.end()) return;
  Rules& rules = found->second;
  if (rules.quotas.empty() && rules.elastic_quotas.empty()) return;
  const Charge before = std::exchange(pod.charge, Charge::Of(pod.object));
  Move(before, pod.charge, rules.used);
  for (Quota& quota : rules.quotas) {
    if (!planner::IsInScope(pod.charge.scope, *quota.object)) continue;
    Move(before, pod.charge, quota.used);
    if (pod.IsFinished()) {
      quota.pods.erase(&pod);
    } else {
      quota.pods.insert(&pod);
    }
  }
  if (before.amounts != pod.charge.amounts) changed_.insert(found->first);
}

std::vector<v1::ResourceQuota> Admission::ResourceQuotasIn(const std::string& ns) const {
  std::vector<v1::ResourceQuota> objects;
  for (const Quota& quota : RulesOf(ns).quotas) {
    v1::Requirements& used = *objects.emplace_back(*quota.object).mutable_used();
    Write(quota.used, /*of_limits=*/false, *used.mutable_requests());
    Write(quota.used, /*of_limits=*/true, *used.mutable_limits());
  }
  return objects;
}

std::vector<v1::ElasticQuota> Admission::ElasticQuotasIn(const std::string& ns) const {
  const Rules& rules = RulesOf(ns);
  std::vector<v1::ElasticQuota> objects = rules.elastic_quotas;
  for (v1::ElasticQuota& quota : objects)
    Write(rules.used, /*of_limits=*/false, *quota.mutable_used());
  return objects;
}

}  // namespace snug::simulation
