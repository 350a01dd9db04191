#pragma once

#include <string>

#include "libs/base/mutex.h"
#include "libs/bus/survey.h"
#include "libs/runtime/controller.h"
#include "services/scaler/metrics/forecasts.h"
#include "services/scaler/metrics/gauge_rounds.h"

namespace snug::scaler {

// Makes the Forecast of each namespace that this replica holds, shows it, and answers surveys
// with it.
class Forecaster {
 public:
  // Adds its task to the controller, which it must outlast.
  Forecaster(const Context& context, runtime::Controller& controller, bus::Connection& bus);

  // Takes a SurveyRequest, on any thread.
  void OnSurveyRequest(absl::string_view payload);

 private:
  void Run(const std::stop_token& stop);
  v1::SurveyRequest TakeRequest();
  // Keeps the last one if that fails.
  void ReadRecommenderName(const std::stop_token& stop);
  // Returns the partitions that it has answered for.
  bus::Partitions ForecastAll(uint64_t survey, bus::Partitions asked, const std::stop_token& stop);
  void Show(const std::string& ns, const Forecast& forecast);

  const Context& context_;
  const runtime::Controller& controller_;
  bus::Connection& bus_;
  const cluster_state::Objects<v1::Namespace> namespaces_;
  savings::AdviceSources sources_;
  Gauges& promised_;
  Gauges& held_;
  GaugeRounds rounds_;

  Mutex mutex_;
  v1::SurveyRequest request_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
