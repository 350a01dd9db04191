#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/apis/sizing_log.h"
#include "libs/resources/size.h"
#include "snug/v1/placement.pb.h"

// Freed requests are money only when a node goes. No I/O.
namespace snug::savings {

struct PlacedPod {
  ObjectKey key;
  apis::CpuAndMemory requests;
  // It goes with its node, and needs no other.
  bool is_daemon = false;
  // Null if any node of its pool will do. It must outlive the call.
  const v1::Placement* placement = nullptr;
  // Why a node autoscaler would not move it; empty if it would.
  std::string why_stays;
};

struct LoadedNode {
  std::shared_ptr<const v1::Node> node;
  std::vector<PlacedPod> pods;
};

struct BlockingPod {
  std::string node;
  ObjectKey pod;
  std::string why;
};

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
  // Those that could go as well, but for these pods.
  std::vector<std::string> blocked;
  std::vector<BlockingPod> blockers;
};

// By its pool's label, or else its instance type, or else its size. In order of name.
std::vector<NodePool> PoolsOf(std::vector<LoadedNode> nodes);

}  // namespace snug::savings
