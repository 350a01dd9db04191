#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "simulation/outcome.h"
#include "simulation/scenario.h"

namespace snug::simulation {

// One way in which a workload fared worse under a policy than unchanged.
struct Harm {
  enum class Kind : uint8_t {
    kOomKills,
    kFailedStarts,
    kThrottling,
    kReplicas,
    kPending,
    kUnserved,
    kCpuContention,
    kMemoryPressure,
  };

  Kind kind;
  // Such as "3 OOM kills instead of 0".
  std::string why;
};

// Such as "OOMKills", for programs.
const char* NameOf(Harm::Kind kind);

// One more kill counts. Of all else, only what is notably more does.
std::vector<Harm> HarmsOf(const Workload& workload, const Totals& changed, const Totals& unchanged);

}  // namespace snug::simulation
