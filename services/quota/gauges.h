#pragma once

#include <map>
#include <string>
#include <tuple>

#include "libs/resources/resource_list.h"
#include "libs/telemetry/metrics.h"
#include "snug/v1/limits.pb.h"

namespace snug::quota {

// Each quota's min, max, used and borrowed, by resource. Not thread-safe.
class QuotaGauges {
 public:
  // By figure, quota and resource.
  using Values = std::map<std::tuple<std::string, std::string, std::string>, double>;

  explicit QuotaGauges(Registry& registry);

  static void Measure(const v1::ElasticQuota& quota, const ResourceList& used, Values& values);
  // Also removes the namespace's other series, so none outlives its quota or this replica's claim.
  void Show(const std::string& ns, Values values);

 private:
  std::map<std::string, Gauges*> by_figure_;
  std::map<std::string, Values> shown_;
};

}  // namespace snug::quota
