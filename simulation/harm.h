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

// Only what is notably more counts. In a workload that had few kills, one more is notable.
std::vector<Harm> HarmsOf(const Workload& workload, const Totals& changed, const Totals& unchanged);

}  // namespace snug::simulation
