#pragma once

#include <map>
#include <vector>

#include "libs/runtime/controller.h"
#include "services/scaler/context.h"
#include "services/scaler/metrics/capacity.h"
#include "services/scaler/metrics/gauge_rounds.h"

namespace snug::scaler {

// Shows the Capacity of each namespace that this replica holds once a minute.
class CapacityGauges {
 public:
  // Adds its task to the controller, which it must outlast.
  CapacityGauges(const Context& context, runtime::Controller& controller);

 private:
  void Run(const std::stop_token& stop);
  std::map<std::string, Capacity> Measure() const;
  void Show(const std::map<std::string, Capacity>& by_namespace);

  const Context& context_;
  const runtime::Controller& controller_;
  const cluster_state::Objects<v1::Pod> pods_;
  std::vector<std::pair<ResourceList Capacity::*, Gauges*>> figures_;
  GaugeRounds capacities_;
};

}  // namespace snug::scaler
