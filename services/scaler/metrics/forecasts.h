#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/savings/pod_survey.h"
#include "services/scaler/context.h"

namespace snug::scaler {

// Each forecast takes a plan for each pod.
inline constexpr absl::Duration kForecastPeriod = absl::Minutes(15);

// The report's promise for one namespace, and what its node pools need to know of that.
struct Forecast {
  // What would be freed, less what would grow.
  apis::CpuAndMemory net;
  // By reason.
  std::map<std::string, apis::CpuAndMemory> held;
  std::vector<v1::PodsAlike> survey;
};

Forecast ForecastFor(const std::string& ns, const v1::Namespace& object,
                     const savings::AdviceSources& sources, bool with_survey,
                     const Context& context);

}  // namespace snug::scaler
