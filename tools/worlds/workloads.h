#pragma once

#include <cstdint>
#include <string>

#include "simulation/scenario.h"
#include "tools/worlds/dice.h"

namespace snug::worlds {

// A workload's name begins with that of its shape.
enum class Shape : uint8_t {
  kSteady,
  kDaily,
  kBursty,
  // It needs several times as much from some day on.
  kGrowing,
  kLeaking,
  // Its memory is a share of its limit.
  kHeap,
  // It needs CPU to start before a probe's deadline.
  kSlow,
  kJob,
  kDaemon,
};
inline constexpr int64_t kShapes = 9;

bool HasShape(const simulation::Workload& workload, Shape shape);

// Adds a workload with random sizes and demand, a VPA, and perhaps an HPA and a disruption budget.
// No pod of it asks for more than 3 CPUs and 12Gi.
void AddWorkload(Shape shape, const std::string& ns, Dice& dice, simulation::Scenario& scenario);

}  // namespace snug::worlds
