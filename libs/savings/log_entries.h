#pragma once

#include <memory>
#include <optional>

#include <absl/functional/function_ref.h>

#include "libs/apis/sizing_log.h"
#include "snug/v1/pod.pb.h"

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

// "InForce", "Deferred" or "Infeasible", for the size in the pod's spec. Nothing while the kubelet
// is at work.
std::optional<std::string> ResultOfResize(const v1::Pod& pod);

// Whether it may concern more pods than it names.
bool HasUnnamedPods(const apis::LoggedChange& change);
// Whether its result may yet change.
bool IsOpen(const apis::LoggedChange& change);
// Brings the open results up to date, by the pods that each change names. `find` gives null for a
// pod that is gone. A change with unnamed pods is not over while `any_waits` finds a pod of the
// workload whose size is not in force. Returns whether one has changed.
using FindPod = absl::FunctionRef<std::shared_ptr<const v1::Pod>(const std::string& name)>;
bool FollowUp(std::vector<apis::LoggedChange>& changes, FindPod find,
              absl::FunctionRef<bool()> any_waits);

// Whether the two differ by no more than storing them does.
bool AreAlike(const apis::SizeSums& a, const apis::SizeSums& b);
// When the log is full, the briefest neighbours become their mean, which keeps the savings.
void AddSizes(const apis::LoggedSizes& sizes, apis::SizingLog& log);

// Templates less requests over the last kSavingsPeriod, in core-hours and byte-hours. Growth counts
// against it. The last entry is taken to hold until `end`.
apis::CpuAndMemory SavedHours(const apis::SizingLog& log, absl::Time end, absl::Time now);

}  // namespace snug::savings
