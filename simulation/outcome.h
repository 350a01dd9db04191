#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "snug/v1/resources.pb.h"

// What one policy did to a scenario.
namespace snug::simulation {

// Of the time after the warm-up.
struct Totals {
  // What pods on nodes reserved, and how long there were such pods.
  double cpu_core_hours = 0;
  double memory_gib_hours = 0;
  double pod_hours = 0;
  // Without the wait for a new node to start.
  double started_pod_hours = 0;

  // The CPU demand. Of that, what a CPU limit held back, what came while no pod was ready, and what
  // a pod would have had to wait for since its node's CPUs were all in use.
  double demand_core_hours = 0;
  double throttled_core_hours = 0;
  double unserved_core_hours = 0;
  double contended_core_hours = 0;
  // Of pods that were wanted, and had had no node or no admission for over five minutes.
  double pending_pod_hours = 0;
  // Of pods above their memory request, on a node whose pods used more memory than it has.
  double memory_pressure_pod_hours = 0;
  // With a container's demand within 5% of its limit, where a recording of use would have been cut
  // off.
  double hours_at_cpu_limit = 0;
  double hours_at_memory_limit = 0;

  // Over the pods that were drained, the sum of how far each had filled its memory limit.
  double limits_drained = 0;

  int64_t oom_kills = 0;
  // Containers that a probe restarted, as they took too long to start.
  int64_t failed_starts = 0;
  // By the policy.
  int64_t evictions = 0;
  int64_t resizes = 0;
  // Pods that the node autoscaler moved.
  int64_t drains = 0;

  Totals& operator+=(const Totals& other);
  double ThrottledShare() const { return ShareOfDemand(throttled_core_hours); }
  double ShareOfDemand(double core_hours) const {
    return demand_core_hours > 0 ? core_hours / demand_core_hours : 0;
  }
};

// One interval of a timeline. Amounts are cores or bytes, summed over the pods, and are means
// unless they say otherwise.
struct Point {
  struct Amounts {
    double demand = 0;
    double peak_demand = 0;
    double request = 0;
    // Zero if a container has none.
    double limit = 0;
  };

  Amounts cpu;
  Amounts memory;
  double pods = 0;
  double throttled_cores = 0;
  int64_t oom_kills = 0;
  int64_t evictions = 0;
  int64_t resizes = 0;
};

struct WorkloadOutcome {
  Totals totals;
  // From the scenario's start, so with the warm-up.
  std::vector<Point> timeline;
  // For each pod on a node at the end, the sizes in force by container name.
  std::vector<std::map<std::string, v1::Requirements>> final_pods;
  // How often Snug recorded each reason in an Event, such as "Advised". Warnings are apart.
  std::map<std::string, int64_t> events;
  std::map<std::string, int64_t> warnings;
  // The last Warning of each reason.
  std::map<std::string, std::string> warning_messages;
  // What last kept a pod from being admitted or scheduled; empty if nothing has.
  std::string obstacle;
};

struct Outcome {
  Totals totals;
  // In the order of the scenario's workloads and pools.
  std::vector<WorkloadOutcome> workloads;
  std::vector<double> node_hours;
  // The length of each point of every timeline. There are 200 at most, and the last may be short.
  absl::Duration interval;
  // The mean number of nodes in each.
  std::vector<double> nodes;
};

}  // namespace snug::simulation
