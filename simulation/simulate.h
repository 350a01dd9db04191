#pragma once

#include <cstdint>
#include <functional>

#include "simulation/outcome.h"
#include "simulation/scenario.h"

namespace snug::simulation {

enum class Policy : uint8_t {
  // Every pod keeps its template's size.
  kUnchanged,
  // Upstream VPA's model, admission controller and updater.
  kVpa,
  // Snug's own recommender, scaler and admission.
  kSnug,
};

class World;
struct Happening;

struct Observer {
  // After each simulated hour, with the share that is done.
  std::function<void(double)> on_progress;
  std::function<void(const World&, const Happening&)> on_happening;
  std::function<void(const World&)> on_minute;
};

// The same arguments give the same outcome. Several threads may each simulate the same scenario.
Outcome Simulate(const Scenario& scenario, Policy policy, const Observer& observer = {});

}  // namespace snug::simulation
