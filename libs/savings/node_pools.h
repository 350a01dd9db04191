#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "libs/savings/packer.h"

// Freed requests are money only when a node goes. No I/O.
namespace snug::savings {

struct NodePool {
  std::string name;
  size_t nodes = 0;
  apis::CpuAndMemory allocatable;
  apis::CpuAndMemory requested;
  // "cpu", "memory" or "pods": that of which the largest share is taken.
  std::string binding;
  // The nodes whose pods fit on the rest of the pool, and what they have together.
  std::vector<std::string> spare;
  apis::CpuAndMemory spare_allocatable;
  // Those that could go as well, but for these.
  std::vector<std::string> blocked;
  std::vector<Blocker> blockers;
};

// By its pool's label, or else its instance type, or else its size. In order of name. It takes
// seconds for thousands of nodes, and `stop` cuts it short.
std::vector<NodePool> PoolsOf(const std::vector<LoadedNode>& nodes,
                              const std::stop_token& stop = {});

}  // namespace snug::savings
