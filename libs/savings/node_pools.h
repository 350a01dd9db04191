#pragma once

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

// By its pool's label, or else its instance type, or else its size. In order of name.
std::vector<NodePool> PoolsOf(const std::vector<LoadedNode>& nodes);

}  // namespace snug::savings
