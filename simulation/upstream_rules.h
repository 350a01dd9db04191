#pragma once

#include <cstdint>
#include <optional>

#include "libs/forecast/advice.h"
#include "simulation/pod.h"

// What upstream VPA's admission controller and updater make of a recommendation. No I/O.
namespace snug::simulation::upstream {

struct Recommendation {
  const v1::SizingPolicy& vpa;
  const forecast::AdviceList& advice;
  const planner::LimitRanges& limit_ranges;
};

// The pod at the recommendation's targets.
v1::Pod Sized(v1::Pod pod, const Recommendation& recommendation);

// The greater goes first.
struct Priority {
  bool scales_up = false;
  double difference = 0;

  friend auto operator<=>(const Priority&, const Priority&) = default;
};

// Nothing if the updater would leave the pod alone.
std::optional<Priority> PriorityOf(const v1::Pod& pod, const Recommendation& recommendation,
                                   Seconds now);
// A quick test, for replicas. It may miss some that do.
bool HaveSamePriority(const Pod& a, const Pod& b, Seconds now);

// How many of a workload's running pods may be resized or evicted in one pass.
int64_t Tolerance(int64_t replicas, int64_t running);

}  // namespace snug::simulation::upstream
