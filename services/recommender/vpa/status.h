#pragma once

#include <optional>
#include <set>
#include <string>

#include "libs/forecast/advice.h"
#include "libs/workloads/owner_chain.h"

namespace snug::recommender {

// What is known of a policy's workload now.
struct Findings {
  forecast::AdviceList advice;
  // The containers of the pods that match; empty if none does.
  std::set<std::string> containers;
  // Why the policy cannot match any pod; empty if it can.
  std::string unsupported;

  // Why the advice may only grow a pod; empty if it may shrink one. Unset without a history.
  std::optional<std::string> low_confidence;
  bool fetching = false;
  // Why the saved history cannot be used.
  std::string unreadable;
  // Which containers are killed for want of memory that their cap denies them.
  std::string killed_at_cap;
};

std::string WhyUnsupported(const v1::ObjectRef& target, const workloads::WorkloadLookup& lookup);

// The status to write, or nothing if the stored one will do. Stored advice stands wherever there is
// no history. Bounds narrow a little with every sample, so they alone cause a write only once they
// have moved by a tenth.
std::optional<v1::PolicyStatus> NextStatus(const v1::SizingPolicy& policy, const Findings& findings,
                                           absl::Time now);

}  // namespace snug::recommender
