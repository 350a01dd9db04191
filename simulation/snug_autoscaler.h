#pragma once

#include <memory>

#include "simulation/autoscaler.h"

namespace snug::simulation {

// The reconcilers of Snug's recommender and scaler, and the planner as its webhook calls it, on the
// world's clock. It suffers the scenario's outages.
std::unique_ptr<Autoscaler> MakeSnug(World& world);

}  // namespace snug::simulation
