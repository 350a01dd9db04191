#pragma once

#include <memory>

#include "simulation/autoscaler.h"

namespace snug::simulation {

// Upstream VPA 1.7 at its defaults, with the feature gate for the mode `InPlace`: its model, as
// `--model vpa` has it, and the rules of its admission controller and its updater.
std::unique_ptr<Autoscaler> MakeUpstreamVpa(World& world);

}  // namespace snug::simulation
