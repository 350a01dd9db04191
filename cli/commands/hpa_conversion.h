#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/cluster/cluster_snapshot.h"
#include "cli/output/document.h"

// An HPA's `Utilization` target, rewritten as the `AverageValue` at which it acts today. The HPA
// then no longer reads requests, so they can follow the advice at any number of replicas. No I/O.
namespace snug::cli {

inline constexpr apis::Kind kScaledObject{"keda.sh/v1alpha1", "ScaledObject", "scaledobjects"};

struct HpaConversion {
  // A merge patch with the whole list, which Kubernetes replaces as one. Null if nothing changes.
  Document patch;
  // What changes, or why something does not.
  std::vector<std::string> remarks;
};

// The HPAs that scale this very workload on utilisation.
ObjectList<v1::HorizontalScaler> HpasToConvert(const Workload& workload,
                                               const ClusterSnapshot& snapshot);

HpaConversion ConvertHpa(Json hpa, const v1::Pod& as_written);
// KEDA would at once undo a change to the HPA that it keeps.
HpaConversion ConvertScaledObject(Json scaled_object, const v1::Pod& as_written);

}  // namespace snug::cli
