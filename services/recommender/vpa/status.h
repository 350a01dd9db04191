#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "libs/apis/memory_peaks.h"
#include "libs/forecast/advice.h"
#include "libs/workloads/owner_chain.h"

namespace snug::recommender {

// What stands behind the advice. It is unknown without a history that can be read.
enum class Basis : uint8_t { kUnknown, kOwnHistory, kUpstreamModel };

// What is known of a policy's workload now.
struct Findings {
  forecast::AdviceList advice;
  Basis basis = Basis::kUnknown;
  // The containers with a history in which no memory counts. Their stored memory advice goes, as it
  // came from what was forgotten.
  std::set<std::string> without_memory;
  // The containers of the pods that match; empty if none does.
  std::set<std::string> containers;
  // Why the policy cannot match any pod; empty if it can.
  std::string unsupported;
  // Which kind in its owner chain the watcher may not read.
  std::string unreadable_owner;

  // Why the advice may only grow a pod; empty if it may shrink one. Unset without a history.
  std::optional<std::string> low_confidence;
  bool lacks_only_a_working_day = false;
  // The groups by template of a custom workload's pods.
  std::set<std::string> templates;
  // Why `snug.dev/size-by` has no effect.
  std::string no_groups;
  bool fetching = false;
  // Why the last attempt to fetch the past failed or was refused.
  std::string fetch_problem;
  // Why the saved history cannot be used.
  std::string unreadable;
  // Which containers are killed for want of memory that their cap denies them.
  std::string killed_at_cap;
  // Which containers fill whatever limit they get, and what the first of them is taken for.
  std::string fills_limit;
  std::string fill_cause;
  apis::MemoryPeaks peaks;
};

std::string WhyUnsupported(const v1::ObjectRef& target, const workloads::WorkloadLookup& lookup);

// The status to write, or nothing if the stored one will do. Stored advice stands wherever there is
// no history. Bounds narrow a little with every sample, so they alone cause a write only once they
// have moved by a tenth.
std::optional<v1::PolicyStatus> NextStatus(const v1::SizingPolicy& policy, const Findings& findings,
                                           absl::Time now);

}  // namespace snug::recommender
