#pragma once

#include "libs/planner/step.h"

namespace snug::planner {

// Aims each resource at what the VPA advises, unless another autoscaler has it.
void FollowAdvice(const PlanContext& context, Draft& draft);
// The target for an advised request, within `MostRequest`.
TargetSize AdvisedSize(Quantity advised, const v1::Container& container, Resource resource,
                       const PlanContext& context);

// What bounds a request beside the policy: an annotation or an HPA.
std::optional<Quantity> MostAllowedRequest(const v1::Container& container, Resource resource,
                                           const PlanInputs& inputs);
// That, and for advice also a leak.
std::optional<Quantity> MostRequest(const v1::Container& container, Resource resource,
                                    const PlanContext& context);

inline std::string AsAdvisedBy(const v1::SizingPolicy& policy) {
  return "as " + policy.meta().name() + " advises";
}

// Says why the advice is held, unless something else resizes the pod.
void ExplainHeldAdvice(const PlanContext& context, Draft& draft);

// The container's advice, if that has a target for the resource and the policy controls it.
const v1::ContainerAdvice* AdviceFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                     Resource resource);

// That target within `minAllowed` and `maxAllowed`, which another recommender may not have applied.
std::optional<Quantity> TargetFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                  Resource resource);

}  // namespace snug::planner
