#pragma once

#include "simulation/world.h"

namespace snug::simulation {

// What sizes the pods of a world.
class Autoscaler {
 public:
  virtual ~Autoscaler() = default;

  // As its webhook would change a new pod.
  virtual void Admit(Pod& pod) = 0;
  // In each tick, before the world's step: it takes the samples that are due, and acts on them.
  virtual void Poll() = 0;
  // After the step, it answers what has happened.
  virtual void React() = 0;
};

}  // namespace snug::simulation
