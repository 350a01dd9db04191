#pragma once

#include <optional>
#include <vector>

#include "libs/planner/step.h"

// CPU requests under an HPA that scales on their utilisation. The request is lowered only as far as
// lets `minReplicas` pods carry the whole load below the target, and is never above the template's.
// So the HPA wants no more pods than it would without Snug, whatever else moves its replicas.
namespace snug::planner {

struct CpuUnderHpa {
  // Below this, the HPA could add or keep a pod that it would not at the template's request.
  Quantity least;
  // That, with room for the load to rise, and no less than the advice.
  Quantity wanted;
  // The one whose target asks for the most. It points into the inputs.
  const OtherOwner* hpa = nullptr;

  // Where a request goes. One that is enough, and near the wanted one, stays.
  Quantity Next(const Quantity& present) const;
};

// For each container, as if all pods had that size. Nothing for one that no such HPA counts, or
// that is held at its template's request. Requires a policy.
std::vector<std::optional<CpuUnderHpa>> CpuUnderHpas(const v1::Pod& pod, const PlanInputs& inputs);

// Aims at those requests. Growth waits for no threshold, and a new pod keeps the template's.
void FollowLoad(const PlanContext& context, Draft& draft);

// Whether a CPU request on which an HPA counts is below the template's, and can go back in place.
bool HasLentCpu(const v1::Pod& pod, const PlanInputs& inputs);
// Whether a running pod has given up CPU in place, and no mode that would give it back applies any
// more. A pause keeps it from having that back, unless it restores sleepers.
bool OwesCpuToHpa(const PlanContext& context);
void ReturnCpuToHpa(const PlanContext& context, Draft& draft);

// Why an HPA's container does not follow the load, as the end of a sentence. Empty if it does.
std::string WhyHpaHolds(const v1::Pod& pod, const v1::Container& container,
                        const PlanInputs& inputs);

// The pod with the requests that a new one would have in place of those that follow the load.
v1::Pod WithoutFollowingLoad(v1::Pod pod, const PlanInputs& inputs);

}  // namespace snug::planner
