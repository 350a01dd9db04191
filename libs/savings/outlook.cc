#include "libs/savings/outlook.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/bounds/qos.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/pod_level.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/first_size.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"
#include "libs/resources/whole_pod.h"
#include "libs/savings/in_force.h"

namespace snug::savings {
namespace {

using planner::Reason;
using planner::Remark;

double RequestOf(const v1::Container& container, Resource resource) {
  return SizeOf(container.resources(), resource).request.value_or(Quantity()).ToDouble();
}

// At the size that it settles at.
v1::Pod ReplacementOf(const v1::Pod& pod, planner::PlanInputs inputs, absl::Time now) {
  inputs.trigger = planner::Trigger::kAdmission;
  planner::Holds holds;
  holds.Add({.scope = planner::Scope::kBoost});
  return WantedSizes(WithFirstSizes(pod), inputs, now, std::move(holds)).pod;
}

// The remark that is most particular to that request.
std::optional<Remark> RemarkOn(const v1::Container& container, Resource resource,
                               const planner::Remarks& remarks) {
  std::optional<Remark> general;
  for (const Remark& each : remarks) {
    if (IsChange(each.reason) || each.reason == Reason::kNearAdvice ||
        each.resource.value_or(resource) != resource ||
        (!each.container.empty() && each.container != container.name()))
      continue;
    if (each.resource) return each;
    if (!general) general = each;
  }
  return general;
}

Held WhatHolds(const v1::Pod& pod, const v1::Container& container, Resource resource,
               const planner::PlanInputs& inputs, const planner::Remarks& remarks) {
  const auto because = [&](Reason reason, absl::string_view why) {
    return Held{std::string(NameOf(reason)),
                absl::StrCat(container.name(), ": ", NameOf(resource), " ", why)};
  };
  const std::optional<Remark> remark = RemarkOn(container, resource, remarks);
  const planner::OtherOwner* owner = OwnerOf(container, resource, inputs);
  // Whatever an HPA's target, such a request would stay with its limit.
  if (QosClassOf(pod) == QosClass::kGuaranteed && !inputs.limit_settings.burstable &&
      !KeepsRatio(container, resource, inputs) && (owner != nullptr || !remark))
    return because(Reason::kOwnLimit, "stays at its limit, as the pod is Guaranteed");
  const bool by_hpa = owner != nullptr && owner->is_hpa;
  if (remark)
    return {.reason = std::string(NameOf(remark->reason)),
            .detail = remark->ToString(),
            .by_hpa = by_hpa};
  if (owner != nullptr) {
    Held held = because(
        Reason::kOwnedElsewhere,
        by_hpa ? "keeps " + owner->name + " under its target; an AverageValue target would free it"
               : "is left to " + owner->name);
    held.by_hpa = by_hpa;
    return held;
  }
  if (resource == Resource::kCpu && QosClassOf(pod) == QosClass::kGuaranteed &&
      planner::HasWholeCpus(container))
    return {"WholeCPUs",
            container.name() + ": cpu stays whole, as the pod may have cores of its own"};
  const v1::SizingRecord& record = inputs.Record();
  if (FindNamed(record.rollbacks(), container.name()) != nullptr)
    return because(Reason::kUndone, "stays above a size that did harm");
  if (resource == Resource::kMemory && FindNamed(record.rescues(), container.name()) != nullptr)
    return because(Reason::kRescued, "stays high after an OOM kill");
  return because(Reason::kNearAdvice, "is near enough to the advice");
}

Outlook Compare(const v1::Pod& actual, const v1::Pod& planned, const planner::PlanInputs& inputs,
                const planner::Remarks& remarks) {
  Outlook outlook;
  for (int i = 0; i < actual.containers_size(); ++i) {
    const v1::Container& container = actual.containers(i);
    if (!IsLongLived(container) || container.activity() == v1::ACTIVITY_ASLEEP) continue;
    for (const Resource resource : kResources) {
      const double from = RequestOf(container, resource);
      const double to = RequestOf(planned.containers(i), resource);
      Of(to < from ? outlook.freed : outlook.growth, resource) += std::abs(from - to);
      const std::optional<Quantity> advised =
          AdvisedRequest(*inputs.policy, container, resource, actual.meta().name());
      if (!advised || std::min(from, to) <= advised->ToDouble()) continue;
      Held held = WhatHolds(actual, container, resource, inputs, remarks);
      held.resource = resource;
      held.amount = std::min(from, to) - advised->ToDouble();
      outlook.held.push_back(std::move(held));
    }
  }
  return outlook;
}

// The scheduler counts the larger of that and the other containers together.
void AllowForInitContainers(const v1::Pod& actual, const v1::Pod& planned, Outlook& outlook) {
  if (absl::c_all_of(actual.containers(), IsLongLived)) return;
  const ResourceList from = TotalRequests(actual);
  const ResourceList to = TotalRequests(planned);
  for (const Resource resource : kResources) {
    const double fall =
        (FindOrZero(from, NameOf(resource)) - FindOrZero(to, NameOf(resource))).ToDouble();
    const double hidden = Of(outlook.freed, resource) - Of(outlook.growth, resource) - fall;
    Of(outlook.freed, resource) = std::max(fall, 0.0);
    Of(outlook.growth, resource) = std::max(-fall, 0.0);
    if (constexpr double kRoundingError = 1e-6; hidden > kRoundingError) {
      outlook.held.push_back(
          {"InitContainer", "an init container keeps the pod's " + NameOf(resource) + " request up",
           resource, hidden});
    }
  }
}

}  // namespace

std::shared_ptr<const v1::SizingPolicy> IfOn(std::shared_ptr<const v1::SizingPolicy> policy) {
  if (IsOn(*policy) && policy->mode() != v1::UPDATE_MODE_INITIAL) return policy;
  auto on = std::make_shared<v1::SizingPolicy>(*policy);
  on->set_mode(v1::UPDATE_MODE_IN_PLACE);
  return on;
}

Outlook OutlookOf(const v1::Pod& pod, const planner::PlanInputs& inputs,
                  const planner::Decision& decision, absl::Time now) {
  if (pod.phase() != v1::POD_PHASE_RUNNING) return {};
  const bool as_a_whole = IsSizedAsAWhole(pod, inputs);
  const auto sized = [&](const v1::Pod& each) { return as_a_whole ? AsOneContainer(each) : each; };
  const planner::PlanInputs own = as_a_whole ? InputsForOneContainer(pod, inputs) : inputs;
  const v1::Pod actual = sized(InForce(pod));
  // What the node has refused will not come.
  const bool is_stuck = pod.resize_infeasible() || pod.resize_deferred_unix_seconds() != 0;
  v1::Pod planned = is_stuck ? actual : sized(pod);
  if (decision.evicts) planned = ReplacementOf(sized(pod), own, now);
  if (decision.resizes) planned = sized(decision.pod.value());
  Outlook outlook = Compare(actual, planned, own, decision.remarks);
  AllowForInitContainers(actual, planned, outlook);
  return outlook;
}

void HoldForOptingOut(Outlook& outlook) {
  for (const Resource resource : kResources) {
    if (const double freed = Of(outlook.freed, resource); freed > 0)
      outlook.held.push_back({"OptedOut", "snug.dev/mode is off", resource, freed});
  }
  outlook.freed = outlook.growth = {};
}

apis::CpuAndMemory RequestsOfReplacement(const v1::Pod& pod, const planner::PlanInputs& inputs,
                                         absl::Time now) {
  const auto next = [&] {
    if (!inputs.policy) return WithFirstSizes(pod);
    return IsSizedAsAWhole(pod, inputs)
               ? ReplacementOf(AsOneContainer(pod), InputsForOneContainer(pod, inputs), now)
               : ReplacementOf(pod, inputs, now);
  };
  return CpuAndMemoryOf(ChargedRequests(next()));
}

std::optional<Quantity> AdvisedRequest(const v1::SizingPolicy& policy,
                                       const v1::Container& container, Resource resource,
                                       const std::string& pod) {
  if (!policy.has_katalyst()) return planner::TargetFor(policy, container, resource);
  std::optional<Quantity> for_all;
  for (const v1::ContainerSizing& size : policy.katalyst().sizes()) {
    if (size.container() != container.name()) continue;
    const std::optional<Quantity> target = FindPositive(size.requests().target(), NameOf(resource));
    if (size.pod() == pod) return target;
    if (size.pod().empty()) for_all = target;
  }
  return for_all;
}

}  // namespace snug::savings
