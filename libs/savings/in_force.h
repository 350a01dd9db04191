#pragma once

#include "libs/apis/sizing_log.h"
#include "libs/resources/size.h"

// What pods really have, which is not always what their spec asks for.
namespace snug::savings {

inline double& Of(apis::CpuAndMemory& amounts, Resource resource) {
  return resource == Resource::kCpu ? amounts.cores : amounts.bytes;
}
inline double Of(const apis::CpuAndMemory& amounts, Resource resource) {
  return resource == Resource::kCpu ? amounts.cores : amounts.bytes;
}

// The pod with the sizes that its containers, and the pod as a whole, run with.
v1::Pod InForce(const v1::Pod& pod);

// Adds a running pod. A sleeping container counts at its waking size, as sleep is not sizing.
void AddPod(const v1::Pod& pod, apis::SizeSums& sums);

}  // namespace snug::savings
