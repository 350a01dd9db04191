#pragma once

#include <optional>

#include "libs/planner/previous/decision.h"

// What one resource of one container should become, before any bound. All of these need a policy.
namespace snug::previous {

// What a pass over a pod acts on, besides the end of a boost.
struct EnabledTargets {
  bool advice = false;
  // The least sizes that rescues and undos have set.
  bool floors = false;
  bool boost = false;
  bool keep_guaranteed = false;
  // Why nothing that is awake may get smaller.
  std::optional<Remark> no_shrink;
};

struct TargetSize {
  Reason reason;
  Quantity request;
  // Above what the request's ratio gives.
  std::optional<Quantity> least_limit;
  // In place of what it gives.
  std::optional<Quantity> limit;
};

// Nothing means that the resource stays as it is.
std::optional<TargetSize> TargetSizeFor(const v1::Pod& pod, const v1::Container& container,
                                        Resource resource, const EnabledTargets& enabled,
                                        const PlanInputs& inputs, absl::Time now, Remarks& remarks);

// Null unless another controller has the resource.
const OtherOwner* OwnerOf(const v1::Container& container, Resource resource,
                          const PlanInputs& inputs);

// The container's advice, if that has a target for the resource and the policy controls it.
const v1::ContainerAdvice* AdviceFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                     Resource resource);

// That target within `minAllowed` and `maxAllowed`, which another recommender may not have applied.
std::optional<Quantity> TargetFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                  Resource resource);

// Whether any container has more CPU for a start-up that is not over.
bool IsStartingUp(const v1::Pod& pod, const v1::SizingPolicy& policy, absl::Time now);
// When the next boost ends, for a pod that is ready.
absl::Time EndOfBoost(const v1::Pod& pod, const v1::SizingPolicy& policy);

}  // namespace snug::previous
