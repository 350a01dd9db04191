#include "libs/planner/pod_level.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/original_size.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/first_size.h"
#include "libs/resources/out_of_range.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

std::optional<Quantity> AdvisedFor(const v1::Container& container, Resource resource,
                                   const PlanInputs& inputs) {
  if (!inputs.policy) return std::nullopt;
  const std::optional<Quantity> target = TargetFor(*inputs.policy, container, resource);
  const std::optional<Quantity> most = FindPositive(inputs.limit_settings.max, NameOf(resource));
  return target && most ? std::min(*target, most->AsStored()) : target;
}

std::optional<Quantity> FirstRequest(Resource resource, const v1::Container& container) {
  return FirstSize(container, resource).request;
}

// The least that a container's own request may be. Nothing if it has none.
std::optional<Quantity> LeastRequest(const v1::Container& container, Resource resource,
                                     const PlanInputs& inputs) {
  const Size first = FirstSize(container, resource);
  const std::optional<Quantity> advised = AdvisedFor(container, resource, inputs);
  const bool is_counted_on = absl::c_any_of(inputs.other_owners, [&](const OtherOwner& owner) {
    return !owner.container.empty() && owner.Has(container, resource);
  });
  if (!first.request || !advised || is_counted_on) return first.request;
  const Range range = ContainerRange(inputs.limit_ranges, resource);
  const std::optional<Quantity> by_ratio =
      first.limit ? range.SmallestRequest(resource, *first.limit) : std::nullopt;
  return std::min(*first.request, std::max(range.Clamp(*advised), by_ratio.value_or(Quantity())));
}

template <typename RequestOf>
v1::Pod WithRequests(v1::Pod pod, Resource resource, const RequestOf& request_of) {
  for (v1::Container& container : *pod.mutable_containers()) {
    const Size present = SizeOf(container.resources(), resource);
    const std::optional<Quantity> request = request_of(container);
    if (!request || request == present.request) continue;
    RememberOriginal(container);
    SetSize(*container.mutable_resources(), resource, {request, present.limit});
  }
  return pod;
}

// The API server takes no pod-level request below this.
Quantity RequestedByContainers(v1::Pod pod, Resource resource) {
  pod.clear_pod_resources();
  return FindOrZero(TotalRequests(pod), NameOf(resource));
}

// A container without advice may be living on what the others leave, so all must have some.
void AddUpAdvice(const v1::Pod& pod, Resource resource, const PlanInputs& inputs,
                 v1::ContainerAdvice& sum) {
  const std::string& name = NameOf(resource);
  Quantity target;
  Quantity lower;
  Quantity upper;
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container)) continue;
    const std::optional<Quantity> advised = AdvisedFor(container, resource, inputs);
    if (!advised) return;
    const v1::ContainerAdvice& advice = *AdviceFor(*inputs.policy, container, resource);
    const Quantity least = LeastRequest(container, resource, inputs).value_or(Quantity());
    target += std::max(*advised, least);
    lower += std::min(*advised, FindPositive(advice.lower_bound(), name).value_or(*advised));
    upper += std::max(*advised, FindPositive(advice.upper_bound(), name).value_or(*advised));
  }
  const auto least_of = [&](const v1::Container& each) {
    return LeastRequest(each, resource, inputs);
  };
  target = std::max(target, RequestedByContainers(WithRequests(pod, resource, least_of), resource));
  Set(*sum.mutable_target(), name, target);
  Set(*sum.mutable_lower_bound(), name, lower);
  Set(*sum.mutable_upper_bound(), name, std::max(upper, target));
}

std::shared_ptr<const v1::SizingPolicy> PolicyForOneContainer(const v1::Pod& pod,
                                                              const PlanInputs& inputs) {
  auto policy = std::make_shared<v1::SizingPolicy>(*inputs.policy);
  policy->clear_containers();
  policy->clear_boost();
  policy->set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  v1::ContainerPolicy& rules = *policy->add_containers();
  rules.set_name(kWholePod);
  rules.set_leaves_limits(true);
  v1::ContainerAdvice sum;
  sum.set_name(kWholePod);
  for (const Resource resource : kResources) {
    if (SizeOf(pod.pod_resources(), resource).request) AddUpAdvice(pod, resource, inputs, sum);
  }
  policy->mutable_status()->clear_advice();
  if (!sum.target().empty()) *policy->mutable_status()->add_advice() = std::move(sum);
  return policy;
}

CpuLoad AddedUp(const CpuLoad& load) {
  absl::int128 total = 0;
  absl::int128 mean = 0;
  for (const auto& [name, each] : load) {
    total += each.total_millicores;
    mean += each.mean_millicores;
  }
  return {{kWholePod, {Saturate(total), Saturate(mean)}}};
}

}  // namespace

bool IsSizedAsAWhole(const v1::Pod& pod, const PlanInputs& inputs) {
  return pod.has_pod_resources() && !HasTooManyContainers(pod) && !HasSizeOutOfRange(pod) &&
         !ReportsActivity(pod) && (!inputs.policy || !inputs.policy->has_katalyst());
}

v1::Pod WithTemplatesRequests(v1::Pod pod) {
  for (const auto& [name, first] : pod.pod_original().requests())
    (*pod.mutable_pod_resources()->mutable_requests())[name] = first;
  for (const Resource resource : kResources)
    pod = WithRequests(std::move(pod), resource, std::bind_front(FirstRequest, resource));
  return pod;
}

PlanInputs InputsForOneContainer(const v1::Pod& pod, const PlanInputs& inputs) {
  PlanInputs one = inputs;
  if (inputs.policy) one.policy = PolicyForOneContainer(pod, inputs);
  one.history = nullptr;
  one.memory_in_use_bytes.clear();
  one.limit_settings.max.clear();
  if (inputs.cpu_load) one.cpu_load = AddedUp(*inputs.cpu_load);
  std::erase_if(one.other_owners, [](const OtherOwner& each) { return !each.container.empty(); });
  for (auto& range : one.limit_ranges) {
    auto for_pods = std::make_shared<v1::LimitRange>(*range);
    for_pods->clear_per_container();
    range = std::move(for_pods);
  }
  return one;
}

v1::Pod WithPodLevelOf(const v1::Pod& planned, const v1::Pod& pod, const PlanInputs& inputs) {
  const v1::Container& whole = planned.containers(0);
  v1::Pod next = pod;
  *next.mutable_pod_resources() = whole.resources();
  if (whole.has_original()) *next.mutable_pod_original() = whole.original();
  next.set_admission_summary(planned.admission_summary());
  next.set_resized_in_place(planned.resized_in_place());
  for (const Resource resource : kResources) {
    const std::optional<Quantity> request = SizeOf(whole.resources(), resource).request;
    if (request == SizeOf(pod.pod_resources(), resource).request) continue;
    const auto least_of = [&](const v1::Container& each) {
      return LeastRequest(each, resource, inputs);
    };
    const std::array choices{WithRequests(next, resource, std::bind_front(FirstRequest, resource)),
                             WithRequests(next, resource, least_of), next};
    const auto* const fitting = absl::c_find_if(choices, [&](const v1::Pod& each) {
      return RequestedByContainers(each, resource) <= request;
    });
    if (fitting != choices.end()) {
      next = *fitting;
    } else {
      SetSize(*next.mutable_pod_resources(), resource, SizeOf(pod.pod_resources(), resource));
    }
  }
  return next;
}

}  // namespace snug::planner
