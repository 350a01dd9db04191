#pragma once

#include <optional>
#include <set>
#include <string>

#include "libs/forecast/advice.h"
#include "libs/sizing/matching.h"

namespace snug::recommender {

// What is known of a policy's workload now.
struct Findings {
  forecast::AdviceList advice;
  // The containers of the pods that match; empty if none does.
  std::set<std::string> containers;
  // Why the policy cannot match any pod; empty if it can.
  std::string unsupported;
};

std::string WhyUnsupported(const v1::ObjectRef& target, const sizing::WorkloadLookup& lookup);

// The status to write, or nothing if the stored one will do. Stored advice stands wherever there is
// no history. Bounds narrow a little with every sample, so they alone cause a write only once they
// have moved by a tenth.
std::optional<v1::PolicyStatus> NextStatus(const v1::SizingPolicy& policy, const Findings& findings,
                                           absl::Time now);

}  // namespace snug::recommender
