#pragma once

#include "libs/apis/sizing_log.h"

// How a SizingLog grows, stays within its bounds, and adds up. No I/O.
namespace snug::savings {

inline constexpr size_t kMostLoggedChanges = 40;
inline constexpr size_t kMostLoggedSizes = 120;
inline constexpr absl::Duration kSavingsPeriod = absl::Hours(30 * 24);
// The reason of a pod that the mutator has sized.
inline constexpr const char* kSizedAtCreation = "SizedAtCreation";

// It joins a like change that is the last, or of a moment ago, and gives that its time. An undo
// also becomes the result of what it undoes.
void AddChange(apis::LoggedChange change, apis::SizingLog& log);

// Whether the two differ by no more than storing them does.
bool AreAlike(const apis::SizeSums& a, const apis::SizeSums& b);
// When the log is full, the briefest neighbours become their mean, which keeps the savings.
void AddSizes(const apis::LoggedSizes& sizes, apis::SizingLog& log);

// Templates less requests over the last kSavingsPeriod, in core-hours and byte-hours. Growth counts
// against it. The last entry is taken to hold until `end`.
apis::CpuAndMemory SavedHours(const apis::SizingLog& log, absl::Time end, absl::Time now);

}  // namespace snug::savings
