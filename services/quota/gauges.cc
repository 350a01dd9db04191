#include "services/quota/gauges.h"

#include <algorithm>

namespace snug::quota {

QuotaGauges::QuotaGauges(Registry& registry)
    : by_figure_{
          {"min", &registry.Gauge("snug_quota_min",
                                  "An ElasticQuota's guaranteed share, in cores, bytes or units.")},
          {"max",
           &registry.Gauge("snug_quota_max", "An ElasticQuota's ceiling, where it has one.")},
          {"used",
           &registry.Gauge("snug_quota_used", "What the namespace's running pods request.")},
          {"borrowed", &registry.Gauge("snug_quota_borrowed", "The part of that beyond min.")}} {}

void QuotaGauges::Measure(const v1::ElasticQuota& quota, const ResourceList& used, Values& values) {
  const std::string& name = quota.meta().name();
  for (const auto& [resource, amount] : used) {
    const Quantity min = Find(quota.min(), resource).value_or(Quantity());
    values[{"min", name, resource}] = min.ToDouble();
    values[{"used", name, resource}] = amount.ToDouble();
    values[{"borrowed", name, resource}] = std::max(amount - min, Quantity()).ToDouble();
    if (const auto max = Find(quota.max(), resource))
      values[{"max", name, resource}] = max->ToDouble();
  }
}

void QuotaGauges::Show(const std::string& ns, Values values) {
  const auto series = [&](const Values::key_type& key) -> prometheus::Gauge& {
    const auto& [figure, quota, resource] = key;
    return by_figure_.at(figure)->Add(
        {{"namespace", ns}, {"quota", quota}, {"resource", resource}});
  };
  for (const auto& [key, value] : shown_[ns]) {
    if (!values.contains(key)) by_figure_.at(std::get<0>(key))->Remove(&series(key));
  }
  for (const auto& [key, value] : values) series(key).Set(value);
  shown_.erase(ns);
  if (!values.empty()) shown_[ns] = std::move(values);
}

}  // namespace snug::quota
