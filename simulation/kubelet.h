#pragma once

#include <vector>

#include "simulation/pod.h"

// What a kubelet and the kernel do to a pod. Nothing here looks beyond the pod and its node.
namespace snug::simulation {

struct Moment {
  Seconds now = 0;
  // Of the scenario's demand.
  size_t step = 0;
};

// What one tick has done to a pod's object.
struct KubeletStep {
  bool changed = false;
  // Its sizes in force, or what keeps the spec from being so.
  bool resized = false;
  // Indexes among the object's containers.
  std::vector<int> oom_killed;
  int failed_starts = 0;
};

// Starts a pod that has a node, applies its resize, and kills, restarts and probes its containers.
KubeletStep StepPod(Pod& pod, const Workload& workload, Moment at);

// What the container would use if no limit held it back.
double WantedBytes(const Pod& pod, const Container& container, Moment at);
// Its CPU while it is not ready yet.
double StartingCores(const Container& container);

}  // namespace snug::simulation
