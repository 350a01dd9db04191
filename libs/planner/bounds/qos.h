#pragma once

#include "libs/planner/step.h"
#include "libs/resources/qos.h"

namespace snug::planner {

// A request that reaches its limit can make a Burstable pod Guaranteed. One step less does not.
inline void StayBurstable(const PlanContext& context, Draft& draft) {
  const v1::Pod& pod = context.pod;
  v1::Pod& planned = draft.pod;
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

}  // namespace snug::planner
