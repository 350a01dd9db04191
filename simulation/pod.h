#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libs/planner/bounds/quota.h"
#include "simulation/scenario.h"

// The state of a simulated pod and node. Every pod is looked at many thousand times, so beside its
// object it has what is read most as plain numbers.
namespace snug::simulation {

// Unix seconds.
using Seconds = int64_t;

// Time passes in steps of metrics-server's resolution, which is also the period of an HPA.
inline constexpr Seconds kTick = 15;
inline constexpr Seconds kMinute = 60;

// Millicores and bytes.
struct Amounts {
  int64_t cpu = 0;
  int64_t memory = 0;

  // What is missing counts as zero.
  static Amounts Of(const ResourceList& list);
  static Amounts Of(const QuantityMap& quantities) { return Of(FromProto(quantities)); }

  int64_t operator[](Resource resource) const { return resource == Resource::kCpu ? cpu : memory; }
  bool FitsIn(const Amounts& room) const { return cpu <= room.cpu && memory <= room.memory; }
  friend Amounts operator+(const Amounts& a, const Amounts& b) {
    return {a.cpu + b.cpu, a.memory + b.memory};
  }
  friend Amounts operator-(const Amounts& a, const Amounts& b) {
    return {a.cpu - b.cpu, a.memory - b.memory};
  }
  friend bool operator==(const Amounts&, const Amounts&) = default;
};

// One that runs for as long as its pod does.
struct Container {
  // Among those of the pod's object.
  int index = 0;
  // Null if it is never measured.
  const Demand* demand = nullptr;
  // Null unless it is the first regular one.
  const Behaviour* behaviour = nullptr;

  // The spec's requests, and the limits in force. Zero is none.
  Amounts request;
  Amounts limit;

  // Zero while it is not running.
  Seconds running_since = 0;
  Seconds restart_at = 0;
  Seconds back_off = 0;
  bool ready = false;
  double start_work_done = 0;
  int64_t memory_limit_at_start = 0;

  // What it uses since `use_since`, and what it used before.
  Amounts use;
  Amounts earlier_use;
  Seconds use_since = 0;

  // The last sample that Snug's scaler was given, and when.
  Amounts told;
  Seconds told_at = 0;

  // As Snug judges it.
  bool IsAtCpuLimit(int64_t millicores) const {
    return limit.cpu > 0 && 20 * millicores >= 19 * limit.cpu;
  }
  // What metrics-server says, before the pods have had this tick: the mean over the tick before
  // last.
  std::optional<Amounts> Measured(Seconds now) const {
    if (running_since == 0 || now - running_since < 2 * kTick) return std::nullopt;
    return now - use_since >= 2 * kTick ? use : earlier_use;
  }
};

class Controller;
struct Node;

struct Pod {
  // Without what `annotations` say.
  v1::Pod object;
  std::map<std::string, std::string> annotations;

  Controller* owner = nullptr;
  // The lowest number that no other replica had.
  int64_t ordinal = 0;
  // Null before it is scheduled, and after it has finished.
  Node* node = nullptr;
  // A DaemonSet's pod is made for one node.
  Node* only_node = nullptr;
  std::vector<Container> containers;
  // The kubelet has yet to put the spec in force.
  bool resizing = false;
  Seconds changed_at = 0;

  // Its requests as the scheduler counts them, and as its kubelet has granted them.
  Amounts charged;
  Amounts allocated;
  // Such as GPUs.
  ResourceList other_requests;
  // What its quotas count now.
  planner::Charge charge;

  const std::string& name() const { return object.meta().name(); }
  bool IsFinished() const { return object.phase() == v1::POD_PHASE_FINISHED; }
  double ShareOfDemand(const Container& container) const {
    return ordinal == 0 || container.behaviour == nullptr ? 1
                                                          : container.behaviour->share_of_others;
  }
  // Derives its requests above, and its containers', from its object.
  void CountRequests();
  // As the watcher would publish it.
  v1::Pod Published() const;
};

struct Node {
  v1::Node object;
  size_t pool = 0;
  Amounts allocatable;
  Seconds ready_at = 0;

  std::vector<Pod*> pods;
  // The sums of the pods' own.
  Amounts charged;
  Amounts allocated;

  // Zero unless it is.
  Seconds underused_since = 0;
  Seconds draining_since = 0;
};

}  // namespace snug::simulation
