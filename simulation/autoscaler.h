#pragma once

#include "simulation/world.h"

namespace snug::simulation {

// What sizes the pods of a world.
class Autoscaler {
 public:
  virtual ~Autoscaler() = default;

  // As its webhook would change a new pod.
  virtual void Admit(Pod& pod) = 0;
  // In each tick, before and after the world's step. Only before can a container be measured.
  virtual void Measure() = 0;
  virtual void Act() = 0;
};

}  // namespace snug::simulation
