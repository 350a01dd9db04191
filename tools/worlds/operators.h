#pragma once

#include "simulation/scenario.h"
#include "tools/worlds/dice.h"

namespace snug::worlds {

// Turns some Deployments and StatefulSets into an operator's objects: with or without a scale
// subresource, one to three links deep, and now and then one that replaces the pods that Snug
// sizes.
void HandSomeToOperators(Dice& dice, simulation::Scenario& scenario);

}  // namespace snug::worlds
