#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libs/base/json.h"

// Labels and annotations that are meant for Snug, and cannot have the effect that was meant.
namespace snug::apis {

// The values of `snug.dev/profile`.
inline std::vector<std::string> ProfileNames() { return {"safe", "balanced", "lean"}; }

enum class Marked : uint8_t { kNamespace, kWorkload, kVpa, kPod };

// One sentence for each, with the cure, and ten at most. It leaves out the values that a
// namespace's or a workload's enrolment cannot read, which cluster_state::UnreadableValues finds.
std::vector<std::string> FindMistakes(Marked marked, Json object);

}  // namespace snug::apis
