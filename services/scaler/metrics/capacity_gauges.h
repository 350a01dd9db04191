#pragma once

#include <map>
#include <set>
#include <vector>

#include "libs/runtime/controller.h"
#include "services/scaler/context.h"
#include "services/scaler/metrics/capacity.h"

namespace snug::scaler {

// Shows the Capacity of each namespace that this replica holds once a minute, and its Promise and
// the cluster's node pools less often.
class CapacityGauges {
 public:
  // Adds its task to the controller, which it must outlast.
  CapacityGauges(const Context& context, runtime::Controller& controller);

 private:
  // Series that are set in rounds. One that a round leaves out is removed.
  class Round {
   public:
    void Set(Gauges& family, const prometheus::Labels& labels, double value);
    void Finish();

   private:
    using Series = std::pair<Gauges*, prometheus::Gauge*>;

    std::set<Series> earlier_;
    std::set<Series> present_;
  };

  void Run(const std::stop_token& stop);
  std::map<std::string, Capacity> Measure() const;
  void Show(const std::map<std::string, Capacity>& by_namespace);
  void ShowPromiseIn(const std::string& ns);
  void ShowPools();

  const Context& context_;
  const runtime::Controller& controller_;
  const cluster_state::Objects<v1::Pod> pods_;
  std::vector<std::pair<ResourceList Capacity::*, Gauges*>> figures_;
  Gauges& promised_;
  Gauges& held_;
  Gauges& spare_nodes_;
  Round capacities_;
  Round forecasts_;
};

}  // namespace snug::scaler
