#pragma once

#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/conditions.h"
#include "libs/planner/step.h"
#include "libs/resources/qos.h"

namespace snug::planner {

// A request that reaches its limit can make a Burstable pod Guaranteed. One step less does not.
inline void StayBurstable(const PlanContext& context, Draft& draft) {
  const v1::Pod& pod = context.pod;
  v1::Pod& planned = draft.pod;
  // A new pod may change its class, as under upstream's VPA, but not into one that cannot shrink.
  const auto keeps_ratio = [&](const v1::Container& each) {
    return KeepsRatio(each, Resource::kCpu, context.inputs);
  };
  if (!context.running() &&
      (!UnderVpa(context, draft) || std::ranges::all_of(pod.containers(), keeps_ratio)))
    return;
  if (QosClassOf(pod) != QosClass::kBurstable || QosClassOf(planned) != QosClass::kGuaranteed)
    return;
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Requirements& resources = *planned.mutable_containers(i)->mutable_resources();
    for (const Resource resource : kResources) {
      Size size = SizeOf(resources, resource);
      if (!size.request || size == SizeOf(pod.containers(i).resources(), resource)) continue;
      const Quantity less = *size.request - FromAmount(resource, 1);
      if (!less.IsPositive()) continue;
      size.request = less;
      SetSize(resources, resource, size);
      return;
    }
  }
}

// Whether the template has whole CPUs, which give a Guaranteed pod cores of its own.
inline bool HasWholeCpus(const v1::Container& container) {
  const std::optional<Quantity> first = TemplateLimit(container, Resource::kCpu);
  return first && first->Millis() % 1000 == 0;
}

}  // namespace snug::planner
