#pragma once

#include "tools/bench/figures.h"
#include "tools/bench/system_under_test.h"

namespace snug::bench {

// What the API server sends a webhook about a new pod.
std::string ReviewOf(const nlohmann::json& pod);

// Reviews of new pods of the fleet, each as the API server completes it. The webhook must be down.
absl::StatusOr<std::vector<std::string>> MakeReviews(const Testbed& testbed);

// Sends them round and round, over four connections with TLS. Fails unless every answer resizes.
absl::Status MeasureAdmissions(const Testbed& testbed, const SystemUnderTest& system,
                               const std::vector<std::string>& reviews, Figures& figures);

}  // namespace snug::bench
