#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <absl/strings/string_view.h>

#include "snug/v1/policy.pb.h"

// Where a memory limit rests on a history's peak, the VPA's status repeats that peak, so that the
// limit outlasts the history. The CRD has no place for it but a condition.
namespace snug::apis {

inline constexpr const char* kMemoryPeakCondition = "MemoryPeak";

// Bytes by container name.
using MemoryPeaks = std::map<std::string, int64_t>;

// The condition's message, such as "app=3163342112, proxy=41943040 in Deployment/web".
std::string PeaksMessage(const MemoryPeaks& peaks, const v1::ObjectRef& target);
// Leaves out what it cannot read, and what is from a time when the VPA had another target.
MemoryPeaks PeaksNotedIn(const v1::SizingPolicy& policy);
std::optional<int64_t> PeakNotedFor(absl::string_view container, const v1::SizingPolicy& policy);

// The peak plus 15%, in whole MiB.
int64_t LimitFloorAbove(int64_t peak_bytes);

}  // namespace snug::apis
