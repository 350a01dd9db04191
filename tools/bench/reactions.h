#pragma once

#include "tools/bench/churn.h"
#include "tools/bench/figures.h"
#include "tools/bench/system_under_test.h"

namespace snug::bench {

// The time from sending a cause until the API server has accepted a resize, at rest and under
// churn, beside that of a bare write. Each sample has a workload of one pod that was never resized
// by advice.
absl::Status MeasureReactions(Testbed& testbed, const SystemUnderTest& system, Churn& churn,
                              Figures& figures);

}  // namespace snug::bench
