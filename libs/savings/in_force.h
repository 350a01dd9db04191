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

inline apis::CpuAndMemory CpuAndMemoryOf(const ResourceList& list) {
  return {FindOrZero(list, "cpu").ToDouble(), FindOrZero(list, "memory").ToDouble()};
}

// The pod with the sizes that its containers, and the pod as a whole, run with.
v1::Pod InForce(const v1::Pod& pod);

// What the scheduler would count for the pod at its first sizes, less what it does count. So
// nothing is saved below an init container's request. A sleeping container counts at its waking
// size, as sleep is not sizing.
ResourceList SavedBy(const v1::Pod& in_force);

// Adds a running pod, in the same way.
void AddPod(const v1::Pod& in_force, apis::SizeSums& sums);

}  // namespace snug::savings
