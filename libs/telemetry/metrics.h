#pragma once

#include <map>
#include <string>

#include <absl/status/status.h>
#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>

#include "libs/base/mutex.h"

namespace snug {

using Counters = prometheus::Family<prometheus::Counter>;
using Gauges = prometheus::Family<prometheus::Gauge>;

// A process's metrics. Thread-safe. Asking for a name again gives the same family.
class Registry {
 public:
  Counters& Counter(const std::string& name, const std::string& help);
  Gauges& Gauge(const std::string& name, const std::string& help);
  // Buckets from 100 microseconds to 10 seconds.
  prometheus::Histogram& Timer(const std::string& name, const std::string& help);

  // In Prometheus' text format. A metric that has no series yet still has its HELP and TYPE lines,
  // which tell it from one that does not exist.
  std::string Render() const;

 private:
  void Declare(const std::string& name, const std::string& help, prometheus::MetricType type);

  prometheus::Registry registry_;
  mutable Mutex mutex_;
  // prometheus-cpp collects only the families that have a series.
  std::map<std::string, prometheus::MetricFamily> declared_ ABSL_GUARDED_BY(mutex_);
};

// Counts and logs the bad input of one source, which the caller then skips.
class MalformedInput {
 public:
  MalformedInput(Registry& registry, std::string source);

  void Report(absl::string_view what, const absl::Status& why) const;

 private:
  std::string source_;
  prometheus::Counter* count_;
};

}  // namespace snug
