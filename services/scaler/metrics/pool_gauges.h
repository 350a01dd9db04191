#pragma once

#include <vector>

#include "libs/runtime/controller.h"
#include "libs/savings/pool_survey.h"
#include "services/scaler/context.h"
#include "services/scaler/metrics/gauge_rounds.h"

namespace snug::scaler {

// Shows the report's node pools. They depend on the pods of all namespaces, so one replica surveys
// the others for them.
class PoolGauges {
 public:
  // Adds its task to the controller, which it must outlast.
  PoolGauges(const Context& context, runtime::Controller& controller, bus::Connection& bus);

 private:
  void Run(const std::stop_token& stop);
  // For as long as this replica is in charge.
  void KeepSurveying(const std::stop_token& stop);
  absl::StatusOr<std::vector<savings::PoolOutlook>> Survey(const std::stop_token& stop) const;
  void Show(const std::vector<savings::PoolOutlook>& pools);

  const Context& context_;
  const runtime::Controller& controller_;
  bus::Connection& bus_;
  const cluster_state::Objects<v1::Namespace> namespaces_;
  Gauges& spare_;
  Gauges& blocked_;
  GaugeRounds rounds_;
};

}  // namespace snug::scaler
