#include "libs/telemetry/metrics.h"

#include <algorithm>
#include <vector>

#include <prometheus/text_serializer.h>

#include "libs/telemetry/log.h"

namespace snug {

Counters& Registry::Counter(const std::string& name, const std::string& help) {
  Declare(name, help, prometheus::MetricType::Counter);
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
}

Gauges& Registry::Gauge(const std::string& name, const std::string& help) {
  Declare(name, help, prometheus::MetricType::Gauge);
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry_);
}

prometheus::Histogram& Registry::Timer(const std::string& name, const std::string& help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry_).Add(
      {}, prometheus::Histogram::BucketBoundaries{0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1,
                                                  0.3, 1, 3, 10});
}

std::string Registry::Render() const {
  std::vector<prometheus::MetricFamily> families = registry_.Collect();
  const MutexLock lock(mutex_);
  for (const auto& [name, empty] : declared_) {
    if (std::ranges::find(families, name, &prometheus::MetricFamily::name) == families.end())
      families.push_back(empty);
  }
  return prometheus::TextSerializer().Serialize(families);
}

void Registry::Declare(const std::string& name, const std::string& help,
                       prometheus::MetricType type) {
  const MutexLock lock(mutex_);
  declared_[name] = {.name = name, .help = help, .type = type};
}

MalformedInput::MalformedInput(Registry& registry, std::string source)
    : source_(std::move(source)),
      count_(&registry.Counter("snug_malformed_total", "Inputs that were skipped as malformed.")
                  .Add({{"source", source_}})) {}

void MalformedInput::Report(absl::string_view what, const absl::Status& why) const {
  log::Warning("skipped malformed input", {{"source", source_}, {"input", what}, why});
  count_->Increment();
}

}  // namespace snug
