#pragma once

#include "libs/bus/mirrors.h"
#include "libs/cluster_state/cluster_view.h"
#include "libs/controls/controls.h"

namespace snug::runtime {

// The scaler and the mutator take these flags alike.
struct PlanningOptions : settings::PlanningOptions {
  void AddTo(Flags& flags);
};

// The planner's view of the mirrors.
class PlanningView : public cluster_state::ClusterView {
 public:
  PlanningView(bus::Mirrors& mirrors, const Controls& controls, const PlanningOptions& options);
};

}  // namespace snug::runtime
