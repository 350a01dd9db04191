#pragma once

#include <array>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/base/object_key.h"
#include "libs/savings/loaded_node.h"
#include "libs/savings/topology.h"

namespace snug::savings {

// Cores, bytes and pods.
using Room = std::array<double, 3>;
Room AllocatableOf(const v1::Node& node);
void Add(const apis::CpuAndMemory& requests, double times, Room& room);

struct Blocker {
  std::string node;
  // Empty if it is the node itself that stays.
  ObjectKey pod;
  std::string why;
};

// Empties the nodes of one pool, one by one, onto the fullest that have room, as a node autoscaler
// may.
class Packer {
 public:
  Packer(const std::vector<const LoadedNode*>& nodes, Topology& topology);

  std::vector<const LoadedNode*> DrainWhatCanGo(const std::stop_token& stop);
  // What keeps those of the rest for whose pods there is CPU and memory, in order of node.
  std::vector<Blocker> FindBlockers(const std::stop_token& stop);

 private:
  struct Bin {
    const LoadedNode* node = nullptr;
    Room free{};
    ResourceList other_free;
    std::multiset<HostPort> host_ports;
    // Without the daemons.
    std::vector<const PlacedPod*> pods;
    double least_free = 0;
    // Cordoned, unready, under pressure, or with a pod that may clash with any other.
    bool is_closed = false;
    bool is_gone = false;
  };
  struct Target {
    Bin* bin = nullptr;
    // Empty if the scheduler would let the pod go there.
    std::string why_not;
  };

  static void Charge(const PlacedPod& pod, const apis::CpuAndMemory& requests, Bin& bin);
  // Takes back a move.
  static void Credit(const PlacedPod& pod, Bin& bin);
  static std::string WhyNot(const PlacedPod& pod, const std::vector<Domains>& domains,
                            const Bin& bin);
  Target TargetFor(const PlacedPod& pod);
  // Without `blockers`, it gives up at the first. Returns whether all pods found room.
  bool MovePodsOff(Bin& from, std::vector<Blocker>* blockers);
  void SetGone(Bin& bin, bool is_gone);

  Topology& topology_;
  std::vector<Bin> bins_;
};

}  // namespace snug::savings
