#pragma once

#include <vector>

#include "libs/planner/inputs.h"
#include "snug/v1/factors.pb.h"
#include "snug/v1/workload.pb.h"

// Resources that advice must leave to another controller of the same workload.
namespace snug::planner {

// Utilisation is use over request, so a new request would change the number of replicas.
// Like the next, it gives one entry for each of the pod's containers and resources at most, however
// many metrics there are. Of several targets, the lowest counts.
std::vector<OtherOwner> OwnedByHpas(const ObjectList<v1::HorizontalScaler>& hpas,
                                    const v1::Pod& pod);
std::vector<v1::ScalePoint> HighestScalePoints(const ObjectList<v1::HorizontalScaler>& hpas,
                                               const v1::Pod& pod);
// Whether by utilisation or by value.
bool ScalesOnCpu(const v1::HorizontalScaler& hpa);

// `labels` are the workload's, for a scaler that selects its targets.
std::vector<OtherOwner> OwnedByFieldScalers(const ObjectList<v1::FieldScaler>& scalers,
                                            const v1::ObjectRef& workload,
                                            const v1::ObjectMeta& labels, const v1::Pod& pod);

inline bool IsCpuTarget(const OtherOwner& owner) {
  return owner.is_hpa && owner.resource == Resource::kCpu;
}

// Null unless another controller has the resource.
const OtherOwner* OwnerOf(const v1::Container& container, Resource resource,
                          const PlanInputs& inputs);

}  // namespace snug::planner
